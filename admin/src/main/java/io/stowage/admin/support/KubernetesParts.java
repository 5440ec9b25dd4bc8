package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.Config;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.List;

/** The parts of a Kubernetes cluster's bundle, as far as the user's own rights reach. */
record KubernetesParts(
        ApiReader api, BundleOptions options, BundleArchive archive, Versions versions, Scrubber scrubber) {
    private static final String USUAL_NAMESPACE = "stowage";

    /** Fails if the API server gives nothing at all. When it returns, the scrubber knows the values to remove. */
    void start(Jobs jobs) throws IOException {
        versions.put("cluster", "Kubernetes");
        learnCredentials(api.client().getConfiguration());
        readVersion();
        String namespace = options.namespace().isEmpty() ? findNamespace() : options.namespace();
        versions.put("namespace", namespace);

        for (String workloads : List.of("daemonsets", "deployments")) {
            try {
                api.list(
                        "/apis/apps/v1/namespaces/" + namespace + "/" + workloads,
                        KubernetesObjects.CHART_LABEL,
                        workload -> learn(workload.at("/spec/template")));
            } catch (IOException _) {
                // The job that collects them says why.
            }
        }
        PodFiles pods = new PodFiles(api, options, archive);
        try {
            for (String label : KubernetesObjects.POD_LABELS) {
                api.list("/api/v1/namespaces/" + namespace + "/pods", label, pod -> {
                    learn(pod);
                    pods.see(pod);
                });
            }
            pods.noteAbsent(namespace);
        } catch (IOException e) {
            archive.missing("logs and metrics", UserError.describe(e));
        }
        pods.start(jobs);
        new KubernetesObjects(api, namespace, archive, versions).start(jobs);
    }

    private void learnCredentials(Config config) {
        scrubber.learn(config.getOauthToken());
        scrubber.learn(config.getAutoOAuthToken());
        scrubber.learn(config.getPassword());
        scrubber.learn(config.getClientKeyData());
        scrubber.learn(config.getProxyPassword());
    }

    private void learn(JsonNode pod) {
        Containers.removedValues(pod).forEach(scrubber::learn);
    }

    private void readVersion() throws IOException {
        try {
            versions.put("kubernetes", api.json("/version").path("gitVersion").asText());
        } catch (IOException e) {
            if (!(e instanceof ApiReader.Refusal refusal && refusal.status() == HttpURLConnection.HTTP_FORBIDDEN)) {
                throw new IOException(
                        "cannot use the Kubernetes API at " + api.client().getMasterUrl() + ": "
                                + UserError.describe(e),
                        e);
            }
            archive.missing("the version of Kubernetes", UserError.describe(e));
        }
    }

    /** The DaemonSet is there even when its pods are refused, but more users may list pods. */
    private String findNamespace() {
        for (String path : List.of("/apis/apps/v1/daemonsets", "/api/v1/pods")) {
            try {
                JsonNode found = api.json(path + "?limit=1" + KubernetesObjects.CHART_LABEL)
                        .at("/items/0/metadata/namespace");
                if (found.isTextual()) {
                    return found.asText();
                }
            } catch (IOException _) {
                // The user may have rights in Stowage's namespace only.
            }
        }
        return USUAL_NAMESPACE;
    }
}
