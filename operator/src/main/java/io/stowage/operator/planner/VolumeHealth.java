package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.SetDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.resources.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Turns a planned volume into the status that people read: phase, states, message and conditions. */
final class VolumeHealth {
    private VolumeHealth() {}

    static BlockVolumeStatus describe(VolumeDraft draft) {
        BlockVolumeStatus before = draft.volume().status();
        int good = draft.layout().mirror().good();
        BlockVolumeStatus.Phase phase = phase(draft);
        String message = message(draft, phase, good);
        long generation = draft.volume().getMetadata().getGeneration();

        Conditions conditions = new Conditions(before.conditions(), generation, draft.now());
        String shortfall = draft.shortfall().text();
        boolean placed = shortfall.isEmpty();
        if (conditions.set(BlockVolumeStatus.PLACED, placed, placed ? "Placed" : "Unplaceable", shortfall) && !placed) {
            draft.addEvent(Event.warning("Unplaceable", shortfall));
        }
        boolean ready = phase == BlockVolumeStatus.Phase.HEALTHY || phase == BlockVolumeStatus.Phase.DEGRADED;
        conditions.set(BlockVolumeStatus.READY, ready, phase.toString(), ready ? "" : message);
        describeAttachment(draft, conditions);
        boolean resized = draft.expansionRefusal().isEmpty();
        if ((!resized
                        || (draft.placed() && before.sizeBytes() < draft.sizeBytes())
                        || before.condition(BlockVolumeStatus.RESIZED).isPresent())
                && conditions.set(
                        BlockVolumeStatus.RESIZED,
                        resized,
                        resized ? "Resized" : BlockVolumeStatus.NO_ROOM,
                        draft.expansionRefusal())
                && !resized) {
            draft.addEvent(Event.warning("ExpansionRefused", draft.expansionRefusal()));
        }

        if (phase != before.phase() && phase != BlockVolumeStatus.Phase.PENDING) {
            if (phase != BlockVolumeStatus.Phase.HEALTHY) {
                draft.addEvent(Event.warning(phase.toString(), message));
            } else if (before.phase() != BlockVolumeStatus.Phase.PENDING) {
                draft.addEvent(Event.normal(phase.toString(), "all replicas are in sync"));
            }
        }
        List<ReplicaStatus> replicas = draft.replicas().stream()
                .map(replica -> replica.status().withState(state(replica)))
                .toList();
        return new BlockVolumeStatus(
                phase,
                message,
                generation,
                draft.sizeBytes(),
                good,
                replicas,
                draft.record(),
                draft.tombstones(),
                draft.target(),
                draft.scrub(),
                draft.origin(),
                draft.revertStatus(),
                draft.afterlife(),
                conditions.list(),
                before.snapshotSpace(),
                draft.move(),
                Obstacles.of(draft),
                ParityRules.describe(draft),
                before.shardSnapshotSpace(),
                before.nfs(),
                before.nfsClientAddresses());
    }

    private static BlockVolumeStatus.Phase phase(VolumeDraft draft) {
        if (!draft.halted().isEmpty()) {
            return BlockVolumeStatus.Phase.FAULTED;
        }
        if (!draft.initialized()) {
            return BlockVolumeStatus.Phase.PENDING;
        }
        if (!draft.readable()) {
            return BlockVolumeStatus.Phase.FAULTED;
        }
        if (isCopiedBeforeUse(draft)) {
            return BlockVolumeStatus.Phase.PENDING;
        }
        return draft.degraded() ? BlockVolumeStatus.Phase.DEGRADED : BlockVolumeStatus.Phase.HEALTHY;
    }

    /**
     * A clone with a temporary replica is not offered for use, since its writes would take room that the pool lacks. It
     * is offered if the copy has nowhere to go, or somebody has attached it anyway.
     */
    private static boolean isCopiedBeforeUse(VolumeDraft draft) {
        return draft.volume().status().phase() == BlockVolumeStatus.Phase.PENDING
                && draft.count(replica -> replica.status().temporary()) > 0
                && draft.shortfall().isEmpty()
                && draft.spec().attachedNodes().isEmpty();
    }

    private static ReplicaStatus.State state(ReplicaDraft replica) {
        if (replica.good()) {
            return ReplicaStatus.State.IN_SYNC;
        }
        // A replica that was just dropped may be dead without anyone knowing yet, so having a rebuild slot does not
        // make it Rebuilding.
        boolean rebuilding = replica.rebuilding()
                || replica.queued()
                || (replica.member().blank() && replica.status().mayRebuild());
        return rebuilding ? ReplicaStatus.State.REBUILDING : ReplicaStatus.State.OFFLINE;
    }

    private static String message(VolumeDraft draft, BlockVolumeStatus.Phase phase, int good) {
        if (draft.volume().isMarkedForDeletion()) {
            return deletionMessage(draft);
        }
        if (!draft.halted().isEmpty()) {
            return "halted until `stowage recover` is run: " + draft.halted();
        }
        List<String> parts = new ArrayList<>();
        switch (phase) {
            case PENDING -> {
                if (draft.initialized()) {
                    parts.add("it is being copied, as the pools of its source cannot keep it");
                } else if (!draft.replicas().isEmpty()) {
                    parts.add("its replicas are being created");
                }
            }
            case FAULTED ->
                parts.add(
                        good > 0
                                ? shardsInSync(draft) + ", which is too few: bring one back, or salvage a stale one"
                                : draft.count(ReplicaDraft::inSyncButWentBack) > 0
                                        ? "no current replica is within reach: put the newer disk back, or salvage the earlier copy"
                                        : "no in-sync replica is within reach: bring one back, or salvage a stale one");
            case DEGRADED ->
                parts.add((draft.layout().hasParity() ? shardsInSync(draft) + ", and " : "") + good + " of "
                        + draft.spec().replicas() + " replicas are in sync"
                        + (good < draft.spec().minReplicas()
                                ? ", so writes wait for " + draft.spec().minReplicas()
                                : ""));
            case HEALTHY -> {}
        }
        for (ReplicaDraft replica : draft.replicas()) {
            trouble(draft, replica).ifPresent(text -> parts.add(title(draft, replica) + " " + text));
        }
        if (!draft.shortfall().isEmpty()) {
            parts.add(draft.shortfall().text());
        }
        if (!draft.expansionRefusal().isEmpty()) {
            parts.add(draft.expansionRefusal());
        }
        if (draft.revert() != null) {
            parts.add(
                    draft.revert().snapshotId().isEmpty()
                            ? "its own data is being freed"
                            : "it is being reverted to a snapshot");
        }
        if (draft.target() != null && !draft.target().foldProblem().isEmpty()) {
            parts.add("nothing can be folded: " + draft.target().foldProblem());
        }
        parts.addAll(draft.remarks());
        return String.join("; ", parts);
    }

    private static String shardsInSync(VolumeDraft draft) {
        SetDraft shards = draft.layout().shards().orElseThrow();
        return shards.good() + " of " + shards.wanted() + " shards are in sync";
    }

    private static String title(VolumeDraft draft, ReplicaDraft replica) {
        return draft.count(other -> other.title().equals(replica.title())) > 1
                ? replica.title() + " in pool " + replica.status().pool()
                : replica.title();
    }

    private static Optional<String> trouble(VolumeDraft draft, ReplicaDraft replica) {
        String text;
        if (replica.gone()) {
            text = "is given up, as " + replica.goneBecause();
        } else if (replica.pool() == null || !replica.poolReady()) {
            text = replica.inSync() ? "is in sync but offline" : "is offline";
        } else if (!replica.status().message().isEmpty()) {
            boolean made = replica.status().presence() == ReplicaStatus.Presence.PRESENT;
            text = (made ? "cannot be used: " : "cannot be created: ")
                    + replica.status().message();
        } else if (replica.inSyncButWentBack()) {
            text = "went back in time";
        } else if (replica.inSync() || !draft.layout().holdsData(replica)) {
            return Optional.empty();
        } else if (draft.waitsForRoom(replica)) {
            text = "waits for room in its pool";
        } else if (replica.status().setback() != null) {
            text = replica.status().setback() == ReplicaStatus.Setback.UNREACHABLE
                    ? "cannot catch up, as the target cannot reach it"
                    : "cannot catch up, as its rebuilds keep failing";
        } else if (replica.queued()) {
            text = "waits for its turn to be rebuilt";
        } else {
            text = state(replica) == ReplicaStatus.State.REBUILDING ? "is being rebuilt" : "is out of sync";
        }
        return Optional.of(
                replica.status().wentBack() && !replica.inSyncButWentBack() ? "went back in time, and " + text : text);
    }

    private static String deletionMessage(VolumeDraft draft) {
        if (draft.volume().holder() && draft.keepsSnapshots()) {
            return "it will be deleted with its last snapshot";
        }
        if (draft.afterlife() == BlockVolumeStatus.Afterlife.HANDING_OVER) {
            return "its snapshots are being handed to "
                    + Names.holderOf(draft.volume().volumeId());
        }
        if (draft.attachment() != null) {
            return "it will be deleted once it is detached from "
                    + (draft.sharers().isEmpty()
                            ? draft.attachment().node()
                            : String.join(", ", draft.spec().attachedNodes()));
        }
        List<String> silent = draft.tombstones().stream()
                .flatMap(tombstone -> draft.cluster().poolWithId(tombstone.poolId()).stream())
                .filter(pool -> !pool.ready())
                .map(StoragePool::name)
                .distinct()
                .toList();
        return silent.isEmpty()
                ? "its replicas are being freed"
                : "its deletion waits until these pools return or are forgotten: " + String.join(", ", silent);
    }

    private static void describeAttachment(VolumeDraft draft, Conditions conditions) {
        Attachment attachment = draft.attachment();
        TargetStatus target = draft.target();
        String detail = target == null ? "" : target.message();
        if (!draft.spec().attachments().isEmpty()) {
            SharerRules.describe(draft, conditions);
        } else if (draft.spec().attachment() == null) {
            conditions.set(BlockVolumeStatus.ATTACHED, false, "Detached", "");
        } else if (attachment == null
                || !attachment.exported()
                || !draft.halted().isEmpty()) {
            conditions.set(BlockVolumeStatus.ATTACHED, false, "NotReady", "the volume is not ready");
        } else if (attachment.failed() || (target != null && target.state() == TargetStatus.State.FAILED)) {
            String why = detail.isEmpty() ? "I/O fails until the volume is attached anew" : detail;
            if (conditions.set(BlockVolumeStatus.ATTACHED, false, "Failed", why)) {
                draft.addEvent(Event.warning("AttachmentFailed", why));
            }
        } else {
            conditions.set(
                    BlockVolumeStatus.ATTACHED, draft.serving(), draft.serving() ? "Serving" : "Opening", detail);
        }
    }
}
