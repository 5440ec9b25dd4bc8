package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Names;
import java.util.Optional;

/** Gives a volume to the claim's name: the new one in a swap, and the old one in a rollback. */
record Handover(MigrationApi api, MigrationPlan plan) {
    /**
     * Empty once a claim of that name is bound to the volume.
     *
     * @param volume must be read before the call. A claim that it names is then either seen here, or gone for good
     * @param wanted the claim to make, unless someone else is quicker
     */
    Optional<Move> advance(PersistentVolume volume, PersistentVolumeClaim wanted) {
        PersistentVolumeClaim claim = api.claim(plan.claim()).orElse(null);
        if (claim != null && plan.isOriginal(claim)) {
            return claim.isMarkedForDeletion() ? Optional.of(freeName(volume, claim)) : dropFinalizer(claim);
        }
        if (claim != null
                && MigrationApi.holderUid(volume).equals(claim.getMetadata().getUid())) {
            return awaitBound(volume, claim);
        }
        if (!isReserved(volume)) {
            return Optional.of(reserve(volume));
        }
        if (claim == null) {
            wanted.getMetadata().setOwnerReferences(api.livingOwners(wanted));
            return Optional.of(api.create(wanted, "made the claim " + plan.claim() + " anew"));
        }
        return awaitBound(volume, claim);
    }

    private Optional<Move> awaitBound(PersistentVolume volume, PersistentVolumeClaim claim) {
        String name = volume.getMetadata().getName();
        String asked = claim.getSpec().getVolumeName();
        if (claim.isMarkedForDeletion()) {
            return Optional.of(new Move.Blocked("another claim " + plan.claim() + " is being deleted"));
        }
        if (asked != null && !asked.equals(name)) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "someone else has made the claim " + plan.claim() + " anew, on the volume " + asked
                            + ". Your data is in the volume " + name
                            + ", which waits for that name: stop the workload, save what it has written since, and"
                            + " delete the new claim");
        }
        return "Bound".equals(claim.getStatus().getPhase())
                        && MigrationApi.holderUid(volume)
                                .equals(claim.getMetadata().getUid())
                ? Optional.empty()
                : Optional.of(new Move.Blocked("the claim is not bound to the volume " + name + " yet"));
    }

    private Move freeName(PersistentVolume volume, PersistentVolumeClaim original) {
        Optional<String> held = new ClaimUsers(api, plan.claim()).whyStillHeld(original);
        if (held.isPresent()) {
            return new Move.Blocked(held.get());
        }
        if (!isReserved(volume)) {
            return reserve(volume);
        }
        // Until the binder has seen the reservation, it would have an empty volume made for a StatefulSet's claim.
        if (!"Available".equals(volume.getStatus().getPhase())) {
            return new Move.Blocked("Kubernetes has not seen that the volume is reserved");
        }
        return dropFinalizer(original).orElseGet(() -> new Move.Blocked("the old claim is being deleted"));
    }

    private Optional<Move> dropFinalizer(PersistentVolumeClaim original) {
        return original.removeFinalizer(Names.MIGRATION)
                ? Optional.of(api.update(original, "let go of the name " + plan.claim()))
                : Optional.empty();
    }

    private boolean isReserved(PersistentVolume volume) {
        return plan.claim().isNamedBy(volume) && MigrationApi.holderUid(volume).isEmpty();
    }

    private Move reserve(PersistentVolume volume) {
        reserveFor(plan.claim(), volume);
        return api.update(volume, "reserved the volume " + volume.getMetadata().getName() + " for " + plan.claim());
    }

    /** Changes the object, but not the cluster. */
    static void reserveFor(QualifiedClaim claim, PersistentVolume volume) {
        volume.getSpec().setClaimRef(claim.reservation());
        volume.getSpec().setPersistentVolumeReclaimPolicy("Retain");
        // With this, the binder may take the reservation for its own, and undo it.
        volume.getMetadata().getAnnotations().remove("pv.kubernetes.io/bound-by-controller");
    }
}
