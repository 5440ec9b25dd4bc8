package io.stowage.ui.view;

import io.stowage.admin.text.Notes;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Space;
import io.stowage.ui.live.Picture;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A replica or a shard. The role is empty unless its volume has parity. */
public record ReplicaRow(
        String id,
        String volume,
        String claim,
        String node,
        String pool,
        String role,
        String state,
        int rebuildPercent,
        long reservedBytes,
        String note) {

    /** A member of a volume's record. It is cheap to make for every replica in the cluster. */
    record Placed(BlockVolume volume, Member member, ReplicaStatus status) {
        static Stream<Placed> of(BlockVolume volume) {
            return volume.status().members().stream()
                    .map(member -> new Placed(volume, member, volume.status().replicaOf(member)));
        }

        boolean inSync() {
            return status.state() == ReplicaStatus.State.IN_SYNC;
        }

        ReplicaRow row(Picture picture) {
            return new ReplicaRow(
                    status.id(),
                    volume.name(),
                    picture.claimOf(volume.name()),
                    status.node(),
                    status.pool(),
                    volume.status().roleOf(status),
                    status.state().toString(),
                    Objects.requireNonNullElse(status.rebuildPercent(), 0),
                    Space.claimedBytes(volume.status(), member),
                    Notes.of(status));
        }
    }

    /** By the UUID of their pool, with those that are not in sync first. */
    static Map<String, List<Placed>> byPoolId(Picture picture) {
        return picture.volumes().values().stream()
                .flatMap(Placed::of)
                .sorted(Comparator.comparing(Placed::inSync))
                .collect(Collectors.groupingBy(placed -> placed.member().poolId()));
    }
}
