package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.stowage.crds.Names;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says who keeps a claim from moving. */
record ClaimUsers(MigrationApi api, QualifiedClaim claim) {
    private static final int NAMED_MAX = 5;

    /** Empty if no pod names the claim. */
    Optional<String> describe() {
        return describe(api.podsUsing(claim));
    }

    /** For a claim that is being deleted. Pods that have no node yet will get none until there is a new one. */
    Optional<String> whyStillHeld(PersistentVolumeClaim deleted) {
        List<String> others = deleted.getFinalizers().stream()
                .filter(finalizer -> !finalizer.equals(Names.MIGRATION))
                .toList();
        Optional<String> pods = describe(api.podsUsing(claim).stream()
                .filter(pod -> pod.getSpec().getNodeName() != null)
                // Once Kubernetes has let go of the claim, no kubelet mounts it.
                .filter(pod -> !others.isEmpty() || !pod.getStatus().getPhase().equals("Pending"))
                .toList());
        return others.isEmpty() ? pods : pods.or(() -> Optional.of("the claim still has the finalizers " + others));
    }

    private Optional<String> describe(List<Pod> pods) {
        if (pods.isEmpty()) {
            return Optional.empty();
        }
        String names = pods.stream()
                .limit(NAMED_MAX)
                .map(pod -> pod.getMetadata().getName() + " (" + pod.getStatus().getPhase() + ")")
                .collect(Collectors.joining(
                        ", ", pods.size() == 1 ? "the pod " : "the pods ", pods.size() > NAMED_MAX ? " and more" : ""));
        return Optional.of("the claim " + claim + " is used by " + names + "; "
                + pods.stream()
                        .flatMap(pod -> pod.getMetadata().getOwnerReferences().stream())
                        .filter(this::deletesClaimsWhenScaled)
                        .findFirst()
                        .map(
                                owner -> "do not scale the StatefulSet " + owner.getName()
                                        + " down yet, since that deletes"
                                        + " its claims: first set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain")
                        .orElse("scale the workload to 0, and delete pods that have ended"));
    }

    private boolean deletesClaimsWhenScaled(OwnerReference owner) {
        return owner.getKind().equals("StatefulSet")
                && Optional.ofNullable(api.client()
                                .apps()
                                .statefulSets()
                                .inNamespace(claim.namespace())
                                .withName(owner.getName())
                                .get())
                        .map(set -> set.getSpec().getPersistentVolumeClaimRetentionPolicy())
                        .filter(policy -> "Delete".equals(policy.getWhenScaled()))
                        .isPresent();
    }
}
