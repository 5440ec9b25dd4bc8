package io.stowage.operator.recovery;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.RevertStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.resources.Event;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Retry;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Declares a stale replica to be the volume's data. A replica is named by its UUID, its node or its pool. Describing and applying throw {@link IllegalArgumentException} or {@link IllegalStateException} with a message for the user.
 */
public final class Salvage {
    private static final int ATTEMPTS_MAX = 50;

    private Salvage() {}

    /** What {@link #apply} would do and may lose. Changes nothing. */
    public static String describe(ResourceStore store, String volumeName, String replica) {
        BlockVolume volume = volume(store, volumeName);
        return statement(volume, choose(store, volume, replica));
    }

    public static void apply(ResourceStore store, String volumeName, String replica) {
        Retry.onConflict(ATTEMPTS_MAX, () -> {
            BlockVolume volume = volume(store, volumeName);
            Member chosen = choose(store, volume, replica);
            BlockVolumeStatus status = volume.status();
            VolumeRecord record = Objects.requireNonNull(status.record());
            // Dirty marks describe the history that is given up, so they cannot guide the others' rebuilds.
            List<Member> members = record.members().stream()
                    .map(member -> member.mirrors() != chosen.mirrors() ? member : afterSalvage(member, chosen))
                    .toList();
            VolumeRecord salvaged = record.withMembers(members)
                    .withAttachment(null)
                    .withRevert(null)
                    .withEpoch(record.epoch() + 1);
            List<ReplicaStatus> replicas = status.replicas().stream()
                    .map(each -> each.id().equals(chosen.replicaId()) ? each.withoutGenerations() : each)
                    .toList();
            status = status.withReplicas(replicas);
            RevertStatus revert = status.revert();
            if (revert != null && record.revert() != null) {
                // The stale replica may lack the snapshot, and the revert would then wait for ever.
                status = status.withRevert(new RevertStatus(revert.request(), true, "a salvage interrupted it"));
            }
            BlockVolume written = store.volumes()
                    .updateStatus(volume.withStatus(status.withRecord(salvaged).withTarget(null)));
            store.publish(volume, Event.warning("Salvaged", statement(volume, chosen)));
            return written;
        });
    }

    /** A stale shard joins those that are in sync, and takes the place of any with its number. A replica replaces all. */
    private static Member afterSalvage(Member member, Member chosen) {
        boolean inSync = member.equals(chosen) || (member.inSync() && member.shard() != chosen.shard());
        return member.withSync(inSync, !inSync);
    }

    private static BlockVolume volume(ResourceStore store, String name) {
        return store.volumes()
                .get(name)
                .orElseThrow(() -> new IllegalArgumentException("volume " + name + " does not exist"));
    }

    private static Member choose(ResourceStore store, BlockVolume volume, String replica) {
        BlockVolumeStatus status = volume.status();
        VolumeRecord record = status.record();
        if (record == null || !record.initialized()) {
            throw new IllegalStateException("volume " + volume.name() + " has no data to salvage");
        }
        FeatureChecks.whyNotHere(status, "this command").ifPresent(why -> {
            throw new IllegalStateException(why);
        });
        if (BackupMarks.restoring(volume)) {
            throw new IllegalStateException(
                    "volume " + volume.name()
                            + " is being restored or is a standby, and a stale replica may hold a mix of backups; cancel it and restore again");
        }
        if (!record.halted().isEmpty()) {
            throw new IllegalStateException("volume " + volume.name() + " is halted, not stale: run `stowage recover`");
        }
        Set<String> readyPoolIds = store.pools().list().stream()
                .filter(pool -> pool.ready() && !pool.getSpec().forget())
                .map(pool -> pool.status().poolId())
                .collect(Collectors.toSet());
        List<Member> reachable = record.members().stream()
                .filter(member -> readyPoolIds.contains(member.poolId())
                        && status.replicaOf(member).presence() == Presence.PRESENT)
                .toList();
        List<Member> current =
                reachable.stream().filter(member -> current(status, member)).toList();
        if (record.heldBy(current)) {
            throw new IllegalStateException(
                    "volume " + volume.name() + " has an in-sync replica within reach, and needs no salvage");
        }
        if (!volume.getSpec().attachedNodes().isEmpty()) {
            throw new IllegalStateException(
                    "detach volume " + volume.name() + " first: its user must not see the data go back in time");
        }
        List<ReplicaStatus> named = status.replicasNamed(replica);
        List<Member> useful = candidates(status, reachable);
        List<Member> matching = useful.stream()
                .filter(member -> named.contains(status.replicaOf(member)))
                .toList();
        if (matching.size() > 1) {
            throw new IllegalArgumentException("volume " + volume.name() + " has " + matching.size() + " replicas on "
                    + replica + "; name one by its pool or its UUID");
        }
        return matching.stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("volume " + volume.name()
                        + (current.stream().noneMatch(Member::mirrors) ? " has no replica '" : " has no stale shard '")
                        + replica + "' within reach; "
                        + (useful.isEmpty() ? "it has none at all" : "it has one on " + nodes(useful.stream()))));
    }

    /** What a salvage may choose from: the replicas if none is current, and otherwise the shards that are missing. */
    public static List<Member> candidates(BlockVolumeStatus status, List<Member> reachable) {
        List<Member> current =
                reachable.stream().filter(member -> current(status, member)).toList();
        boolean needsReplica = current.stream().noneMatch(Member::mirrors);
        return reachable.stream()
                .filter(member -> member.mirrors() == needsReplica
                        && current.stream().noneMatch(other -> other.shard() == member.shard()))
                .toList();
    }

    private static boolean current(BlockVolumeStatus status, Member member) {
        return member.inSync() && !status.replicaOf(member).wentBack();
    }

    private static String statement(BlockVolume volume, Member chosen) {
        if (!chosen.mirrors()) {
            return "Shard " + chosen.shard() + " on " + chosen.node() + " counts as in sync with volume "
                    + volume.name() + " again. "
                    + (chosen.blank() ? "It was never completely rebuilt, so it may have missed any row. " : "")
                    + "In every row that it has missed, its block is old, and the blocks of the missing shards read as garbage, with no error."
                    + " Those shards are overwritten if they return. Restore a backup if you have one, and check the filesystem before you use it.";
        }
        String loss;
        if (volume.status().replicaOf(chosen).wentBack()) {
            loss = "It is an earlier copy of itself, so every write since that copy was made is lost"
                    + (chosen.inSync() ? "." : "; if it had begun to catch up, it mixes older and newer blocks.");
        } else if (chosen.blank()) {
            loss = "It was never completely rebuilt, so any part of the data may be missing.";
        } else {
            loss =
                    "Every write since it fell out of sync may be lost; if it had begun to catch up, it mixes older and newer blocks.";
        }
        return "The replica on " + chosen.node()
                + (volume.status().parityScheme().isPresent()
                        ? " becomes the only replica of volume "
                        : " becomes the only source of volume ")
                + volume.name() + ". " + loss
                + (volume.status().parityScheme().isPresent()
                        ? " The shards stay, so the volume mixes times, and a row that was being folded may read as garbage."
                        : "")
                + " The newer data on "
                + nodes(volume.status().members().stream().filter(member -> member.inSync() && member.mirrors()))
                + " is given up, and is overwritten if it returns. "
                + (volume.status().snapshots().isEmpty() ? "" : "Snapshots that it lacks can no longer be read. ")
                + "Check the filesystem before you use it.";
    }

    private static String nodes(Stream<Member> members) {
        return members.map(Member::node).collect(Collectors.joining(", "));
    }
}
