package io.stowage.operator.planner;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.Revert;
import io.stowage.operator.index.VolumeIndex;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Lets snapshots outlive their volume, and frees its name. The deleted volume freezes its record, a holder that is named
 * after its UUID copies it, and only then does the volume go. The holder rests until then, so at most one of the two acts.
 * It frees the volume's own data, heals as any volume does, and goes with its last snapshot.
 */
final class Holders {
    private Holders() {}

    /** The step of a volume that is part of a handover; empty for any other. */
    static Optional<VolumePlanner.Plan> handOver(BlockVolume volume, Cluster cluster) {
        VolumeIndex volumes = cluster.lineage.volumes();
        if (volume.holder()) {
            String id = Names.heldId(volume.name());
            Optional<BlockVolume> original = volumes.original(id).filter(Holders::frozen);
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
            return original.flatMap(_ -> plan(new Step.Rest<>(), id));
        }
        if (!frozen(volume)) {
            return Optional.empty();
        }
        String name = Names.holderOf(volume.volumeId());
        if (volumes.holder(volume.volumeId()).isPresent()) {
            return plan(new Step.RemoveFinalizer<>(), name);
        }
        return plan(
                volumes.named(name).isPresent() ? new Step.Rest<>() : new Step.CreateVolume<>(holderFor(volume, name)),
                name);
    }

    static void freeze(VolumeDraft draft) {
        draft.detach();
        draft.replicas.forEach(replica -> replica.status = replica.status.withMayRebuild(false));
        draft.afterlife = BlockVolumeStatus.Afterlife.HANDING_OVER;
    }

    /** A snapshot that was asked for before the deletion still gets the data. A revert is given up, or one that can't end would keep its snapshot for ever. */
    static void empty(VolumeDraft draft) {
        if (draft.afterlife != BlockVolumeStatus.Afterlife.EMPTIED
                && draft.initialized()
                && draft.halted().isEmpty()
                && !draft.awaitsSnapshot()) {
            draft.revert = new Revert("");
            draft.afterlife = BlockVolumeStatus.Afterlife.EMPTIED;
        }
    }

    private static boolean frozen(BlockVolume volume) {
        return volume.status().afterlife() == BlockVolumeStatus.Afterlife.HANDING_OVER;
    }

    private static BlockVolume holderFor(BlockVolume volume, String name) {
        BlockVolumeSpec spec = volume.getSpec();
        return BlockVolume.of(
                name,
                BlockVolumeSpec.of(volume.status().sizeBytes(), spec.replicas())
                        .withPoolSelector(spec.poolSelector())
                        .withRebuildLimit(spec.rebuildLimit())
                        .withReplaceAfter(spec.replaceAfter())
                        .withScrubInterval(spec.scrubInterval()));
    }

    private static Optional<VolumePlanner.Plan> plan(Step<BlockVolumeStatus> step, String other) {
        return Optional.of(new VolumePlanner.Plan(step, Set.of(Topic.Kind.VOLUME.of(other)), Optional.empty()));
    }
}
