package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;

/**
 * What the checks have settled. It stays the same for the whole migration.
 *
 * @param id is in the names of the objects that the migration makes
 * @param original the claim as it was
 * @param reclaimPolicy the old volume's, as it was
 * @param resized whether the user chose the size
 * @param namespace Stowage's own, where the copy runs: its pods may be root, and can pull the image
 */
record MigrationPlan(
        String id,
        PersistentVolumeClaim original,
        String reclaimPolicy,
        String storageClass,
        String newReclaimPolicy,
        boolean encrypted,
        long sizeBytes,
        boolean resized,
        String namespace,
        String node) {

    QualifiedClaim claim() {
        return QualifiedClaim.of(original);
    }

    boolean isOriginal(PersistentVolumeClaim claim) {
        return original.getMetadata().getUid().equals(claim.getMetadata().getUid());
    }

    boolean block() {
        return "Block".equals(original.getSpec().getVolumeMode());
    }

    String nameOf(String part) {
        return "stowage-migrate-" + id + "-" + part;
    }

    /** Has the old volume during the copy. */
    QualifiedClaim oldHolder() {
        return new QualifiedClaim(namespace, nameOf("old"));
    }

    /** Has the new volume during the copy. */
    QualifiedClaim newHolder() {
        return new QualifiedClaim(namespace, nameOf("new"));
    }
}
