package io.stowage.cli.output;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.ClaimNames;
import io.stowage.admin.Labels;
import io.stowage.admin.RebuildProgress;
import io.stowage.admin.text.Ages;
import io.stowage.admin.text.Notes;
import io.stowage.admin.text.Table;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Encryption;
import io.stowage.crds.Member;
import io.stowage.crds.MoveStatus;
import io.stowage.crds.Names;
import io.stowage.crds.ParityStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Sizes;
import io.stowage.crds.SnapshotSpace;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resources as tables. */
public final class ResourceViews {
    public static final String NONE = Table.NONE;
    /** The header of a column that is left out if no row has a claim. */
    public static final String CLAIM = "CLAIM";

    /** Left out if no volume is encrypted. */
    private static final String ENCRYPTION = "ENCRYPTION";

    /** These are left out if no volume has parity. */
    private static final String PARITY = "PARITY";

    private static final String SHARDS = "SHARDS";
    private static final String CAN_LOSE = "CAN-LOSE";
    private static final String UNFOLDED = "UNFOLDED";
    private static final String ROLE = "ROLE";

    private ResourceViews() {}

    public static Table volumes(List<BlockVolume> volumes, ClaimNames claims) {
        Table table = new Table(
                "NAME",
                "SIZE",
                "REPLICAS",
                "PHASE",
                "NODE",
                "AGE",
                CLAIM,
                ENCRYPTION,
                PARITY,
                SHARDS,
                CAN_LOSE,
                UNFOLDED,
                "MESSAGE");
        boolean anyParity =
                volumes.stream().anyMatch(volume -> !volume.getSpec().parity().isEmpty());
        for (BlockVolume volume : volumes) {
            List<String> nodes = volume.getSpec().attachedNodes();
            ParityStatus parity = volume.status().parity();
            table.row(
                    volume.name(),
                    volume.status().record() == null
                                    || volume.status().sizeBytes()
                                            == volume.getSpec().sizeBytes()
                            ? volume.getSpec().size()
                            : Sizes.approximate(volume.status().sizeBytes()),
                    volume.status().inSyncReplicas() + "/" + volume.getSpec().replicas(),
                    volume.isMarkedForDeletion() ? "Deleting" : volume.status().phase(),
                    nodes.isEmpty() ? NONE : String.join(",", nodes),
                    age(volume),
                    claims.cell(volume.name()),
                    Encryption.of(volume) ? "LUKS2" : NONE,
                    volume.getSpec().parity().isEmpty()
                            ? NONE
                            : volume.getSpec().parity(),
                    volume.getSpec()
                            .parityScheme()
                            .map(scheme -> (parity == null ? 0 : parity.inSyncShards()) + "/" + scheme.shards())
                            .orElse(NONE),
                    anyParity && volume.usable() ? volume.status().failuresTolerated() : NONE,
                    parity == null || parity.unfoldedBytes() == null ? NONE : bytes(parity.unfoldedBytes()),
                    RebuildProgress.summary(volume));
        }
        return table.withoutEmpty(CLAIM)
                .withoutEmpty(ENCRYPTION)
                .withoutEmpty(PARITY)
                .withoutEmpty(SHARDS)
                .withoutEmpty(CAN_LOSE)
                .withoutEmpty(UNFOLDED);
    }

    public static String volume(BlockVolume volume, ClaimNames claims) {
        Table replicas = new Table("REPLICA", "NODE", "POOL", ROLE, "STATE", "MESSAGE");
        for (ReplicaStatus replica : volume.status().replicas()) {
            replicas.row(
                    replica.id(),
                    replica.node(),
                    replica.pool(),
                    role(volume, replica),
                    RebuildProgress.state(replica),
                    Notes.of(replica));
        }
        ScrubStatus scrub = volume.status().scrub();
        String lastScrub = scrub == null || scrub.finishedAt().isEmpty()
                ? ""
                : "\nLast scrub, " + scrub.finishedAt() + ": " + scrub(scrub) + "\n";
        return volumes(List.of(volume), claims) + "\n" + replicas.withoutEmpty(ROLE) + SharingViews.of(volume)
                + move(volume) + fold(volume)
                + labels("Pool selector", volume.getSpec().poolSelector()) + limits(volume.getSpec()) + held(volume)
                + lastScrub;
    }

    private static String role(BlockVolume volume, ReplicaStatus replica) {
        String role = volume.status().roleOf(replica);
        return role.isEmpty() ? NONE : role;
    }

    private static String fold(BlockVolume volume) {
        ParityStatus parity = volume.status().parity();
        String foldAfter = volume.getSpec().foldAfter();
        return parity == null
                ? ""
                : "\nHot budget: " + Sizes.approximate(parity.hotBudgetBytes())
                        + (foldAfter.isEmpty() ? "" : "; fold after: " + foldAfter) + "\n";
    }

    private static String move(BlockVolume volume) {
        MoveStatus move = volume.status().move();
        if (move == null) {
            return "";
        }
        return switch (move.phase()) {
            case MOVING -> "\nMoving a replica from pool " + move.from() + " to pool " + move.to() + "\n";
            case FAILED -> "\nThe last move failed: " + move.message() + "\n";
            case DONE -> "";
        };
    }

    private static String labels(String title, @Nullable Map<String, String> labels) {
        return labels == null || labels.isEmpty() ? "" : "\n" + title + ": " + Labels.format(labels) + "\n";
    }

    private static String held(BlockVolume volume) {
        SnapshotSpace space = volume.status().snapshotSizes().orElse(null);
        return space == null
                ? ""
                : "\nSnapshots hold " + Sizes.approximate(space.heldBytes())
                        + (volume.status().parity() == null ? " on each replica\n" : " before redundancy\n");
    }

    private static String limits(BlockVolumeSpec spec) {
        String limits = Notes.limits(spec);
        return limits.isEmpty() ? "" : "\nLimits: " + limits + "\n";
    }

    public static Table snapshots(List<BlockSnapshot> snapshots, List<BlockVolume> volumes, ClaimNames claims) {
        Set<String> heldIds = volumes.stream()
                .filter(BlockVolume::holder)
                .map(holder -> Names.heldId(holder.name()))
                .collect(Collectors.toSet());
        Table table = new Table("NAME", "VOLUME", "SIZE", "PHASE", "TAKEN", "OWN", "GROUP", CLAIM, "MESSAGE");
        for (BlockSnapshot snapshot : snapshots) {
            BlockSnapshotStatus status = snapshot.status();
            Long ownBytes = status.ownBytes();
            boolean taken = !status.takenAt().isEmpty();
            table.row(
                    snapshot.name(),
                    snapshot.getSpec().volume()
                            + (heldIds.contains(status.volumeId())
                                            && !Names.ofHolder(
                                                    snapshot.getSpec().volume())
                                    ? " (deleted)"
                                    : ""),
                    taken ? Sizes.approximate(status.sizeBytes()) : NONE,
                    snapshot.isMarkedForDeletion() ? "Deleting" : status.phase(),
                    taken ? Instant.parse(status.takenAt()).truncatedTo(ChronoUnit.SECONDS) : NONE,
                    ownBytes == null ? NONE : Sizes.approximate(ownBytes),
                    snapshot.groupName().isEmpty() ? NONE : snapshot.groupName(),
                    heldIds.contains(status.volumeId())
                            ? NONE
                            : claims.cell(snapshot.getSpec().volume()),
                    status.message());
        }
        return table.withoutEmpty("GROUP").withoutEmpty(CLAIM);
    }

    public static String scrub(ScrubStatus scrub) {
        return Notes.of(scrub);
    }

    public static Table pools(List<StoragePool> pools) {
        Table table = new Table("NAME", "NODE", "PHASE", "CAPACITY", "RESERVED", "USED", "REPLICAS", "AGE", "MESSAGE");
        for (StoragePool pool : pools) {
            StoragePoolStatus status = pool.status();
            table.row(
                    pool.name(),
                    pool.getSpec().node(),
                    status.phase(),
                    Sizes.approximate(status.capacityBytes()),
                    Sizes.approximate(status.reservedBytes() + status.otherBytes()),
                    Sizes.approximate(status.usedBytes()),
                    status.replicas(),
                    age(pool),
                    Notes.of(pool));
        }
        return table;
    }

    public static String pool(StoragePool pool, List<BlockVolume> volumes, ClaimNames claims) {
        Table replicas = new Table("VOLUME", "SIZE", ROLE, "STATE", CLAIM, "MESSAGE");
        for (BlockVolume volume : volumes) {
            for (Member member : volume.status().members()) {
                if (member.poolId().equals(pool.status().poolId())) {
                    ReplicaStatus replica = volume.status().replicaOf(member);
                    long bytes = volume.status().parity() == null
                            ? volume.status().sizeBytes()
                            : Space.claimedBytes(volume.status(), member);
                    replicas.row(
                            volume.name(),
                            Sizes.approximate(bytes),
                            role(volume, replica),
                            RebuildProgress.state(replica),
                            claims.cell(volume.name()),
                            Notes.of(replica));
                }
            }
        }
        return pools(List.of(pool)) + "\nPath: " + pool.getSpec().path() + "\n"
                + labels("Labels", pool.getMetadata().getLabels())
                + (volumes.isEmpty() ? "" : "\n" + replicas.withoutEmpty(ROLE).withoutEmpty(CLAIM));
    }

    /** As {@link Sizes#approximate}, but a few bytes get a unit too, so that they don't look like a count. */
    public static String bytes(long bytes) {
        return Sizes.approximate(bytes) + (bytes < 1024 ? "B" : "");
    }

    /** Counts the items in each phase, as in {@code 2 Healthy, 1 Degraded}. */
    public static <T, P extends Enum<P>> String countByPhase(List<T> items, Function<T, P> phase) {
        return items.isEmpty()
                ? "none"
                : items.stream()
                        .collect(Collectors.groupingBy(phase, TreeMap::new, Collectors.counting()))
                        .entrySet()
                        .stream()
                        .map(count -> count.getValue() + " " + count.getKey())
                        .collect(Collectors.joining(", "));
    }

    private static String age(HasMetadata resource) {
        String created = resource.getMetadata().getCreationTimestamp();
        return created == null ? NONE : Ages.since(Instant.parse(created));
    }
}
