package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Sizes;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Looks at the StatefulSets that would make the claim anew. Kubernetes passes over a reserved volume that does not
 * satisfy such a claim, and the pod would start on an empty one.
 */
record ClaimTemplates(MigrationApi api, MigrationPlan plan) {
    void requireSatisfied() {
        for (StatefulSet set : api.client()
                .apps()
                .statefulSets()
                .inNamespace(plan.claim().namespace())
                .list()
                .getItems()) {
            String name = set.getMetadata().getName();
            set.getSpec().getVolumeClaimTemplates().stream()
                    .filter(template -> makesTheClaim(name, template))
                    .flatMap(template -> unmet(template.getSpec()).stream())
                    .findFirst()
                    .ifPresent(wish -> {
                        throw new UserError(
                                ErrorKind.CONFLICT,
                                "the StatefulSet " + name + " asks for " + wish + ", so if it made the claim "
                                        + plan.claim() + " anew, that would get an empty volume. First delete the"
                                        + " StatefulSet with --cascade=orphan, and afterwards apply it with a"
                                        + " template that fits");
                    });
        }
    }

    private boolean makesTheClaim(String set, PersistentVolumeClaim template) {
        return plan.claim().name().matches(Pattern.quote(template.getMetadata().getName() + "-" + set) + "-\\d+");
    }

    private Optional<String> unmet(PersistentVolumeClaimSpec asked) {
        long askedBytes = MigrationChecks.bytes(asked.getResources().getRequests());
        if (askedBytes > plan.sizeBytes()) {
            return Optional.of(Sizes.format(askedBytes) + ", more than the new volume's size");
        }
        String attributes = Objects.requireNonNullElse(asked.getVolumeAttributesClassName(), "");
        return attributes.isEmpty() ? Optional.empty() : Optional.of("the VolumeAttributesClass " + attributes);
    }
}
