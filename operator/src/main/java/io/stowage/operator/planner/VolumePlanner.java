package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.Space;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.placement.Shortfall;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.resources.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/** The next step for a volume. Pure: it reads only its arguments, and every step is safe on a stale copy. */
final class VolumePlanner {
    /** A step, with the topics whose change calls for planning again, and the time to do so in any case. */
    record Plan(Step<BlockVolumeStatus> step, Set<Topic> interests, Optional<Instant> lookAgain) {
        static Plan only(Step<BlockVolumeStatus> step) {
            return new Plan(step, Set.of(), Optional.empty());
        }
    }

    private VolumePlanner() {}

    static Plan decide(BlockVolume volume, ClusterView cluster, int rebuildsPerNode, Instant now, Supplier<UUID> ids) {
        Optional<String> refusal = FeatureChecks.whyNotHere(volume.status(), "this planner");
        if (refusal.isPresent()) {
            // The status stays as it is. The step only publishes the event.
            return Plan.only(new Step.WriteStatus<>(
                    volume.status(), List.of(Event.warning(FeatureChecks.MISSING_FEATURE, refusal.get()))));
        }
        boolean deleting = volume.isMarkedForDeletion();
        if (!volume.hasFinalizer(Names.FINALIZER)) {
            return Plan.only(deleting ? new Step.None<>() : new Step.AddFinalizer<>());
        }
        Optional<Plan> handover = HolderRules.handOver(volume, cluster);
        if (handover.isPresent()) {
            return handover.get();
        }
        if (deleting && Space.claimedPoolIds(volume.status()).isEmpty()) {
            return Plan.only(new Step.RemoveFinalizer<>());
        }
        VolumeDraft draft = new VolumeDraft(volume, cluster, now, ids);
        SnapshotRules.plan(draft);
        if (volume.holder()
                && draft.placed()
                && !deleting
                && !draft.keepsSnapshots()
                && draft.halted().isEmpty()) {
            return Plan.only(new Step.Delete<>());
        }
        boolean inUse = !draft.spec().attachedNodes().isEmpty()
                && draft.attachment() != null
                && draft.attachment().exported();
        if (deleting && !inUse) {
            draft.sharers().clear();
        }
        if (deleting && !inUse && !draft.keepsSnapshots()) {
            draft.detach();
            draft.snapshots().clear();
            draft.setOrigin(null);
            List.copyOf(draft.replicas()).forEach(draft::remove);
        } else if (deleting && !inUse && !volume.holder()) {
            HolderRules.freeze(draft);
        } else {
            Optional<BlockSnapshot> needed = planReplicas(draft);
            if (needed.isPresent()) {
                return new Plan(new Step.CreateSnapshot<>(needed.get()), draft.interests(), draft.lookAgain());
            }
            if (volume.holder()) {
                HolderRules.freeOwnData(draft);
            }
            TargetPlacement.plan(draft, rebuildsPerNode);
        }
        draft.tombstones().removeIf(tombstone -> poolWillNeverAnswer(tombstone, cluster));
        draft.tombstones()
                .replaceAll(tombstone -> cluster.poolWithId(tombstone.poolId())
                        .map(pool -> new Tombstone(
                                tombstone.replicaId(),
                                tombstone.poolId(),
                                pool.getSpec().node()))
                        .orElse(tombstone));
        draft.replicas().forEach(replica -> replica.missingFeature().ifPresent(draft::addRemark));
        BlockVolumeStatus status = VolumeHealth.describe(draft);

        status.nodes().forEach(node -> draft.wakeOn(Topic.Type.NODE.of(node)));
        // A pool that is missing, or not ready, may turn up on any node.
        if (!draft.shortfall().isEmpty() || draft.count(replica -> !replica.poolReady()) > 0) {
            draft.wakeOn(draft.shortfall().isEmpty() ? Topic.POOLS : Topic.SPACE);
        }
        return new Plan(Step.toward(volume.status(), status, draft.events()), draft.interests(), draft.lookAgain());
    }

    /** Returns the snapshot that a clone needs first, if any. */
    private static Optional<BlockSnapshot> planReplicas(VolumeDraft draft) {
        draft.setShortfall(whyRecoveryComesFirst(draft));
        if (!draft.shortfall().isEmpty() || !draft.halted().isEmpty()) {
            return Optional.empty();
        }
        ExpansionRules.plan(draft);
        VolumeSource source = draft.spec().source();
        Optional<BlockSnapshot> needed =
                source == null || draft.initialized() ? Optional.empty() : CloneRules.plan(draft, source);
        if (source == null || draft.initialized()) {
            ReplicaRules.plan(draft);
        }
        return needed;
    }

    /** A volume that was applied again after the loss of etcd must not come up empty while its data still exists. */
    private static Shortfall whyRecoveryComesFirst(VolumeDraft draft) {
        if (draft.placed()) {
            return Shortfall.NONE;
        }
        if (!Names.annotation(draft.volume(), Names.RECOVERED_ANNOTATION).isEmpty()) {
            return Shortfall.of(Cause.NEEDS_RECOVERY, "its recovery has not finished: run `stowage recover`");
        }
        return draft.cluster()
                .poolWithLostVolume(draft.volume().name())
                .map(
                        pool -> "pool " + pool
                                + " holds the data of an earlier volume of this name: run `stowage recover`, or use another name")
                .map(text -> Shortfall.of(Cause.NEEDS_RECOVERY, text))
                .orElse(Shortfall.NONE);
    }

    private static boolean poolWillNeverAnswer(Tombstone tombstone, ClusterView cluster) {
        return cluster.poolWithId(tombstone.poolId())
                .map(pool -> pool.getSpec().forget() && !pool.ready())
                .orElse(true);
    }
}
