package io.stowage.operator.planner;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.Revert;
import io.stowage.operator.index.VolumeIndex;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.Topic;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Lets snapshots outlive their volume, and frees the volume's name. The handover has three steps:
 *
 * <ol>
 *   <li>The deleted volume freezes its record.
 *   <li>A holder, named after the volume's UUID, is created and copies the record.
 *   <li>The deleted volume drops its finalizer. The holder does nothing until then, so only one of the two ever acts.
 * </ol>
 *
 * <p>The holder then frees the volume's own data, heals as any volume does, and is deleted with its last snapshot.
 */
final class HolderRules {
    private HolderRules() {}

    /** The step of a volume that is part of a handover; empty for any other. */
    static Optional<VolumePlanner.Plan> handOver(BlockVolume volume, ClusterView cluster) {
        VolumeIndex volumes = cluster.volumes();
        if (volume.holder()) {
            String id = Names.heldId(volume.name());
            Optional<BlockVolume> original = volumes.original(id).filter(HolderRules::handingOver);
            if (volume.status().record() == null) {
                boolean recovering =
                        !Names.annotation(volume, Names.RECOVERED_ANNOTATION).isEmpty();
                if (original.isPresent()) {
                    BlockVolumeStatus status = original.get()
                            .status()
                            .withAfterlife(BlockVolumeStatus.Afterlife.HOLDING)
                            .withRevert(null);
                    return plan(new Step.WriteStatus<>(status, List.of()), id);
                }
                return recovering || volume.isMarkedForDeletion() ? Optional.empty() : plan(new Step.Delete<>(), id);
            }
            return original.flatMap(_ -> plan(new Step.None<>(), id));
        }
        if (!handingOver(volume)) {
            return Optional.empty();
        }
        String name = Names.holderOf(volume.volumeId());
        if (volumes.holder(volume.volumeId()).isPresent()) {
            return plan(new Step.RemoveFinalizer<>(), name);
        }
        return plan(
                volumes.named(name).isPresent() ? new Step.None<>() : new Step.CreateVolume<>(holderFor(volume, name)),
                name);
    }

    static void freeze(VolumeDraft draft) {
        draft.detach();
        draft.replicas().forEach(replica -> replica.setStatus(replica.status().withMayRebuild(false)));
        draft.setAfterlife(BlockVolumeStatus.Afterlife.HANDING_OVER);
    }

    /**
     * Frees the data that no snapshot has, by a revert to nothing. It waits for snapshots that were requested before
     * the deletion. It replaces a revert that is under way, which might never end and would keep its snapshot for ever.
     */
    static void freeOwnData(VolumeDraft draft) {
        if (draft.afterlife() != BlockVolumeStatus.Afterlife.EMPTIED
                && draft.initialized()
                && draft.halted().isEmpty()
                && !draft.awaitsSnapshot()) {
            draft.setRevert(new Revert(""));
            draft.setAfterlife(BlockVolumeStatus.Afterlife.EMPTIED);
        }
    }

    private static boolean handingOver(BlockVolume volume) {
        return volume.status().afterlife() == BlockVolumeStatus.Afterlife.HANDING_OVER;
    }

    private static BlockVolume holderFor(BlockVolume volume, String name) {
        BlockVolumeSpec spec = volume.getSpec();
        return BlockVolume.of(
                name,
                BlockVolumeSpec.of(volume.status().sizeBytes(), spec.replicas())
                        .withParity(volume.status().parityScheme().isPresent() ? spec.parity() : "")
                        .withHotBudget(spec.hotBudget())
                        .withPoolSelector(spec.poolSelector())
                        .withRebuildLimit(spec.rebuildLimit())
                        .withReplaceAfter(spec.replaceAfter())
                        .withScrubInterval(spec.scrubInterval()));
    }

    private static Optional<VolumePlanner.Plan> plan(Step<BlockVolumeStatus> step, String other) {
        return Optional.of(new VolumePlanner.Plan(step, Set.of(Topic.Type.VOLUME.of(other)), Optional.empty()));
    }
}
