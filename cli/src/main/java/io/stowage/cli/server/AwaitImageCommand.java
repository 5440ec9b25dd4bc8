package io.stowage.cli.server;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.UserError;
import io.stowage.operator.kubernetes.ImagePull;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What the Job of the chart's upgrade hook runs. Helm or the Job's deadline limits the wait. */
@Command(
        name = "await-image",
        description = "Wait until the chart's upgrade hook has pulled the image onto every node.")
final class AwaitImageCommand implements Callable<Integer> {
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(2);
    private static final int FAILURES_MAX = 5;
    private static final String CANNOT_TELL = "cannot tell which nodes have the image: ";

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(names = "--namespace", paramLabel = "NAME", description = "Where the chart is. Default: ${DEFAULT-VALUE}.")
    String namespace = "stowage";

    private int failuresInARow;

    @Override
    public Integer call() throws InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        try (KubernetesStore store = KubernetesStore.connect()) {
            List<String> printed = List.of();
            while (true) {
                List<String> waits = look(store);
                if (waits.isEmpty()) {
                    out.println("every ready node has the image");
                    return 0;
                }
                waits.stream().filter(Predicate.not(printed::contains)).forEach(out::println);
                out.flush();
                printed = waits;
                Thread.sleep(POLL_INTERVAL);
            }
        } catch (StoreException | KubernetesClientException e) {
            throw new UserError(CANNOT_TELL + KubernetesApi.rootMessage(e), e);
        }
    }

    /** A failed pod would come back only after the Job's back-off, and as slow to start as before. */
    private List<String> look(KubernetesStore store) {
        try {
            List<String> waits = ImagePull.waitsFor(store, namespace);
            failuresInARow = 0;
            return waits;
        } catch (StoreException | KubernetesClientException e) {
            if (++failuresInARow == FAILURES_MAX) {
                throw e;
            }
            return List.of(CANNOT_TELL + KubernetesApi.rootMessage(e));
        }
    }
}
