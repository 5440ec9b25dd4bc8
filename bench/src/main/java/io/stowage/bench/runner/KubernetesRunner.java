package io.stowage.bench.runner;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.bench.Run;
import io.stowage.bench.report.Report;
import io.stowage.bench.runner.FioManifests.Image;
import io.stowage.bench.workload.Workload;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesClients;
import java.io.PrintWriter;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The benchmark as fio Jobs on Kubernetes, one StorageClass after another. */
public record KubernetesRunner(
        KubernetesClient client, String namespace, Duration timeout, Progress progress, PrintWriter err) {
    // The StorageClass parameter for the replica count in Stowage, Mayastor, cStor and Longhorn.
    private static final Set<String> REPLICA_PARAMETERS =
            Set.of("replicas", "repl", "replicacount", "numberofreplicas");
    private static final int RETRIES = 4;

    /** The kubeconfig's cluster. Requests are retried, so that a hiccup of the API server doesn't cost a run. */
    public static KubernetesClient connect() {
        try {
            return KubernetesClients.connect(RETRIES);
        } catch (StoreException e) {
            throw new UserError(UserError.describe(e), e);
        }
    }

    public <F extends Run.Measured> Report run(
            Workload<F> workload, List<String> classNames, @Nullable String imageName) throws InterruptedException {
        List<StorageClass> classes;
        Image image;
        String setting;
        try {
            classes = find(classNames);
            image = imageName == null ? chartImage() : new Image(imageName, null, List.of());
            setting = "fio on Kubernetes " + client.getKubernetesVersion().getGitVersion() + ", image " + image.name();
        } catch (KubernetesClientException e) {
            throw new UserError(
                    ErrorKind.UNAVAILABLE, "cannot use Kubernetes at " + client.getMasterUrl() + ": " + describe(e), e);
        }
        List<Run<F>> runs = new ArrayList<>();
        Set<String> nodes = new TreeSet<>();
        for (StorageClass storageClass : classes) {
            var subject = new Run.Subject(
                    storageClass.getMetadata().getName(), storageClass.getProvisioner(), replicas(storageClass));
            try (var fioJob = new FioJob(client, namespace, storageClass, timeout, progress, err)) {
                runs.add(subject.measured(fioJob.run(workload, image, nodes::add)));
            } catch (UserError e) {
                runs.add(subject.failed(UserError.describe(e)));
            } catch (KubernetesClientException e) {
                runs.add(subject.failed(describe(e)));
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        return workload.report(setting, KubernetesEnvironment.read(client, nodes, err), runs);
    }

    private List<StorageClass> find(List<String> names) {
        List<StorageClass> all = client.storage().v1().storageClasses().list().getItems();
        List<String> known = all.stream().map(c -> c.getMetadata().getName()).toList();
        for (String name : names) {
            if (!known.contains(name)) {
                throw new UserError(
                        ErrorKind.NOT_FOUND,
                        "there is no StorageClass '" + name + "'; the cluster has "
                                + (known.isEmpty() ? "none" : String.join(", ", known)));
            }
        }
        return names.stream().map(name -> all.get(known.indexOf(name))).toList();
    }

    private Image chartImage() {
        var daemonSets = client.apps()
                .daemonSets()
                .inAnyNamespace()
                .withLabel("app.kubernetes.io/name", "stowage")
                .list()
                .getItems();
        if (daemonSets.isEmpty()) {
            throw new UserError("Stowage's chart is not installed, so name an image that has fio with --image");
        }
        PodSpec pod = daemonSets.getFirst().getSpec().getTemplate().getSpec();
        Container ours = pod.getContainers().getFirst();
        return new Image(ours.getImage(), ours.getImagePullPolicy(), pod.getImagePullSecrets());
    }

    /** Null for a class with parity, whose replicas are not its redundancy. */
    static @Nullable Integer replicas(StorageClass storageClass) {
        Map<String, String> parameters = Objects.requireNonNullElse(storageClass.getParameters(), Map.of());
        return parameters.entrySet().stream()
                .filter(_ -> parameters.keySet().stream().noneMatch("parity"::equalsIgnoreCase))
                .filter(parameter ->
                        REPLICA_PARAMETERS.contains(parameter.getKey().toLowerCase(Locale.ROOT)))
                .map(Map.Entry::getValue)
                .filter(value -> value.matches("[1-9]\\d?"))
                .map(Integer::valueOf)
                .findFirst()
                .orElse(null);
    }

    /** The API server's message if it answered, or else the root cause. */
    private static String describe(KubernetesClientException error) {
        Throwable cause = error;
        while (cause.getCause() != null && !(cause instanceof ConnectException)) {
            cause = cause.getCause();
        }
        return cause instanceof ConnectException ? "no server answers" : KubernetesApi.describe(error);
    }
}
