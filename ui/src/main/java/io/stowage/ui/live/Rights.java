package io.stowage.ui.live;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What the API server says that the user may do. It only chooses the buttons: each request is authorized anew. */
public final class Rights {
    private static final Duration INTERVAL = Duration.ofSeconds(15);

    /** A verb on all resources of a kind. */
    public record Right(String verb, Class<? extends HasMetadata> kind) {}

    private final Set<Right> wanted;
    private final Refreshed<Set<Right>> granted;

    public Rights(Supplier<Cluster> source, Set<Right> wanted) {
        this.wanted = wanted;
        granted = new Refreshed<>(
                INTERVAL,
                INTERVAL,
                () -> KubernetesApi.clientOf(source.get())
                        .map(client -> wanted.stream()
                                .filter(right -> isGranted(client, right))
                                .collect(Collectors.toSet()))
                        .orElse(wanted));
    }

    /** All that are wanted in a local cluster, and for as long as the API server has never answered. */
    public Set<Right> granted() {
        return granted.get().value().orElse(wanted);
    }

    private static boolean isGranted(KubernetesClient client, Right right) {
        var review = new SelfSubjectAccessReviewBuilder()
                .withNewSpec()
                .withNewResourceAttributes()
                .withVerb(right.verb())
                .withGroup(HasMetadata.getGroup(right.kind()))
                .withResource(HasMetadata.getPlural(right.kind()))
                .endResourceAttributes()
                .endSpec()
                .build();
        return client.authorization()
                .v1()
                .selfSubjectAccessReview()
                .create(review)
                .getStatus()
                .getAllowed();
    }
}
