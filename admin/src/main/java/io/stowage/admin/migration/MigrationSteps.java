package io.stowage.admin.migration;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.stowage.admin.UserError;
import io.stowage.admin.migration.MigrationRecord.Step;
import io.stowage.crds.Names;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes the next move of a migration. */
final class MigrationSteps {
    /** On the old volume, once it is left: NAMESPACE/CLAIM. */
    private static final String MIGRATED = "stowage.io/migrated-claim";

    private static final int RESTARTS_MAX = 3;

    private final MigrationApi api;
    private final MigrationPlan plan;
    private final MigrationManifests manifests;
    private final PodWatch watch;
    private int restarts;

    MigrationSteps(MigrationApi api, MigrationPlan plan) {
        this.api = api;
        this.plan = plan;
        manifests = new MigrationManifests(plan);
        watch = new PodWatch(api);
    }

    /**
     * @param claim must be read before the record. A rollback by another command then either shows in the record, or
     *     changes the claim, and so makes its deletion fail
     */
    Move advance(Optional<PersistentVolumeClaim> claim, PersistentVolume old, MigrationRecord record) {
        return switch (record.step()) {
            case HOLD -> hold(claim.filter(plan::isOriginal), old, record);
            case COPY -> copy(old, record);
            case VERIFY -> verify(old, record);
            case SWAP -> swap(old, record);
            case CLEAN_UP -> cleanUp(claim, old, record);
            case ROLL_BACK -> rollBack(old, record);
        };
    }

    private Move hold(Optional<PersistentVolumeClaim> original, PersistentVolume old, MigrationRecord record) {
        ClaimUsers users = new ClaimUsers(api, plan.claim());
        PersistentVolumeClaim live =
                original.filter(claim -> !claim.isMarkedForDeletion()).orElse(null);
        if (live != null) {
            Optional<String> used = users.describe();
            if (used.isPresent()) {
                return giveUp(old, record, used.get());
            }
            return live.addFinalizer(Names.MIGRATION)
                    ? api.update(live, "holding the name " + plan.claim())
                    : api.deleteUnchanged(live, "closed the claim to pods; it shows as Terminating until the end");
        }
        Optional<String> busy = original.flatMap(users::whyStillHeld).or(() -> api.stillAttached(nameOf(old)));
        if (busy.isPresent()) {
            return new Move.Blocked(busy.get());
        }
        Handover.reserveFor(plan.oldHolder(), old);
        return api.update(record.at(Step.COPY).putOn(old), "reserved the old volume for the copy");
    }

    private Move copy(PersistentVolume old, MigrationRecord record) {
        if (api.claim(plan.oldHolder()).isEmpty()) {
            return claimOld(old);
        }
        if (api.claim(plan.newHolder()).isEmpty()) {
            return claimNew(old, record);
        }
        return pod(CopyPods.COPY)
                .map(pod -> follow(
                        pod,
                        old,
                        record,
                        () -> api.update(record.at(Step.VERIFY).putOn(old), "copied")))
                .orElseGet(() -> start(CopyPods.COPY, old));
    }

    private Move claimOld(PersistentVolume old) {
        // Someone has deleted an earlier holder.
        if (!MigrationApi.holderUid(old).isEmpty()) {
            Handover.reserveFor(plan.oldHolder(), old);
            return api.update(old, "reserved the old volume for the copy again");
        }
        return api.create(manifests.oldHolder(old), "made the claim " + plan.oldHolder());
    }

    private Move claimNew(PersistentVolume old, MigrationRecord record) {
        StorageClass target = api.storageClass(plan.storageClass()).orElse(null);
        if (target == null) {
            return giveUp(old, record, "the StorageClass " + plan.storageClass() + " has been deleted");
        }
        StorageClass used = manifests.standInFor(target).orElse(target);
        return api.storageClass(nameOf(used)).isEmpty()
                ? api.create(used, "made the StorageClass " + nameOf(used) + ", which names the claim's own Secret")
                : api.create(manifests.newHolder(nameOf(used)), "made the claim " + plan.newHolder());
    }

    /** The comparison has a pod and an attachment of its own, so that it reads the replicas and not a node's cache. */
    private Move verify(PersistentVolume old, MigrationRecord record) {
        PersistentVolume fresh =
                api.claim(plan.newHolder()).flatMap(api::volumeOf).orElse(null);
        if (fresh == null) {
            return giveUp(old, record, "someone has deleted the claim " + plan.newHolder() + ", or its volume");
        }
        return pod(CopyPods.VERIFY)
                .map(pod -> follow(pod, old, record, () -> accept(fresh, old, record)))
                .or(() -> vacate(fresh))
                .orElseGet(() -> start(CopyPods.VERIFY, old));
    }

    private Move accept(PersistentVolume fresh, PersistentVolume old, MigrationRecord record) {
        return setPolicy(fresh, "Retain")
                .orElseGet(
                        () -> api.update(record.swappingTo(nameOf(fresh)).putOn(old), "verified: the copy is equal"));
    }

    private Move swap(PersistentVolume old, MigrationRecord record) {
        PersistentVolume fresh = api.volume(record.newVolume()).orElse(null);
        if (fresh == null) {
            return giveUp(old, record, "someone has deleted the new volume " + record.newVolume());
        }
        return (plan.newHolder().isNamedBy(fresh) ? vacate(fresh) : Optional.<Move>empty())
                .or(() -> describeAsTheClaims(fresh))
                .or(() -> new Handover(api, plan).advance(fresh, manifests.moved(record.newVolume())))
                .orElseGet(() -> api.update(record.at(Step.CLEAN_UP).putOn(old), "the claim has its new volume"));
    }

    /** Makes the volume look as if it had been provisioned for the claim. */
    private Optional<Move> describeAsTheClaims(PersistentVolume fresh) {
        List<String> modes = plan.original().getSpec().getAccessModes();
        if (!fresh.getSpec().getAccessModes().equals(modes)
                || !plan.storageClass().equals(fresh.getSpec().getStorageClassName())) {
            fresh.getSpec().setAccessModes(modes);
            fresh.getSpec().setStorageClassName(plan.storageClass());
            return Optional.of(api.update(fresh, "gave the new volume its class and its access modes"));
        }
        return Optional.empty();
    }

    private Move cleanUp(Optional<PersistentVolumeClaim> claim, PersistentVolume old, MigrationRecord record) {
        Optional<Move> next = claim.flatMap(api::volumeOf)
                .filter(volume -> nameOf(volume).equals(record.newVolume()))
                .flatMap(fresh -> setPolicy(fresh, plan.newReclaimPolicy()))
                .or(this::removeHelpers);
        if (next.isPresent()) {
            return next.get();
        }
        // It is Released then, and shows whose it was.
        old.getSpec()
                .setClaimRef(new ObjectReferenceBuilder(plan.claim().reservation())
                        .withUid(plan.original().getMetadata().getUid())
                        .build());
        old.getMetadata().getAnnotations().put(MIGRATED, plan.claim().toString());
        return end(
                old,
                new MigrationResult.Moved(
                        nameOf(old),
                        record.newVolume(),
                        claim.map(found -> found.getSpec().getStorageClassName())
                                .orElse(plan.storageClass())));
    }

    private Move rollBack(PersistentVolume old, MigrationRecord record) {
        Optional<Move> next = removePods()
                .or(() -> new Handover(api, plan).advance(old, manifests.restored()))
                .or(() ->
                        api.claim(plan.newHolder()).flatMap(api::volumeOf).flatMap(fresh -> setPolicy(fresh, "Delete")))
                .or(this::removeHelpers);
        if (next.isPresent()) {
            return next.get();
        }
        old.getSpec().setPersistentVolumeReclaimPolicy(plan.reclaimPolicy());
        return end(old, new MigrationResult.RolledBack(nameOf(old), record.failure()));
    }

    private Move end(PersistentVolume old, MigrationResult result) {
        MigrationRecord.removeFrom(old);
        api.client().resource(old).update();
        return new Move.Ended(result);
    }

    private Move giveUp(PersistentVolume old, MigrationRecord record, String why) {
        return api.update(record.rollingBack(why).putOn(old), "rolling back");
    }

    private Move start(String task, PersistentVolume old) {
        return api.create(
                new CopyPods(api, plan).manifest(task, old),
                "started the pod " + plan.namespace() + "/" + plan.nameOf(task));
    }

    private Move follow(Pod pod, PersistentVolume old, MigrationRecord record, Supplier<Move> onSuccess) {
        return switch (watch.of(pod, plan.newHolder())) {
            case PodWatch.Unfinished(String state) -> new Move.Blocked(state);
            case PodWatch.Succeeded() -> onSuccess.get();
            case PodWatch.Failed(String why) ->
                giveUp(old, record, (record.step() == Step.COPY ? "the copy" : "the verification") + " failed: " + why);
            case PodWatch.Disrupted(String why) -> {
                if (++restarts > RESTARTS_MAX) {
                    throw new UserError("the pod " + nameOf(pod) + " has been ended " + restarts + " times: " + why);
                }
                api.client().resource(pod).delete();
                yield new Move.Made("the pod was ended (" + why + "), so another takes over");
            }
        };
    }

    /** Empty once no pod of the migration is left, and no node has the volume. */
    private Optional<Move> vacate(PersistentVolume fresh) {
        return removePods()
                .or(() -> pod(CopyPods.COPY)
                        .or(() -> pod(CopyPods.VERIFY))
                        .map(pod -> "the pod " + nameOf(pod) + " is ending")
                        .or(() -> api.stillAttached(nameOf(fresh)))
                        .map(Move.Blocked::new));
    }

    private Optional<Move> removePods() {
        return api.remove(pod(CopyPods.COPY)).or(() -> api.remove(pod(CopyPods.VERIFY)));
    }

    private Optional<Move> removeHelpers() {
        return api.remove(api.claim(plan.newHolder()))
                .or(() -> api.remove(api.claim(plan.oldHolder())))
                .or(() -> api.remove(api.storageClass(plan.nameOf("class"))));
    }

    private Optional<Move> setPolicy(PersistentVolume fresh, String policy) {
        if (policy.equals(fresh.getSpec().getPersistentVolumeReclaimPolicy())) {
            return Optional.empty();
        }
        fresh.getSpec().setPersistentVolumeReclaimPolicy(policy);
        return Optional.of(api.update(fresh, "set the new volume's reclaim policy to " + policy));
    }

    private Optional<Pod> pod(String task) {
        return api.pod(plan.namespace(), plan.nameOf(task));
    }

    private static String nameOf(HasMetadata object) {
        return object.getMetadata().getName();
    }
}
