package io.stowage.ui.view;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.ui.live.Picture;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot in a list.
 *
 * @param ownBytes what deleting it alone would free on each replica; null until that is counted
 * @param moment {@code takenAt}, parsed once: a sort compares each of 100,000 snapshots many times
 */
public record SnapshotRow(
        String name,
        String volume,
        String claim,
        boolean volumeDeleted,
        String phase,
        String takenAt,
        long sizeBytes,
        @Nullable Long ownBytes,
        String policy,
        String group,
        String message,
        @JsonIgnore Instant moment) {

    private static final Map<String, Comparator<SnapshotRow>> ORDERS = Map.of(
            "name", Comparator.comparing(SnapshotRow::name),
            "volume", Comparator.comparing(row -> row.claim().isEmpty() ? row.volume() : row.claim()),
            "own", Comparator.comparingLong(row -> Objects.requireNonNullElse(row.ownBytes(), -1L)),
            "age", Comparator.comparing(SnapshotRow::moment).reversed());

    /** With the parameter {@code volume}, it leaves out those of an earlier volume of that name. */
    public static Page<SnapshotRow> list(Picture picture, Query query) {
        String volume = query.text("volume");
        Predicate<String> search = query.search();
        List<SnapshotRow> matching = picture.snapshots().stream()
                .filter(snapshot ->
                        volume.isEmpty() || snapshot.getSpec().volume().equals(volume))
                .map(snapshot -> of(snapshot, picture))
                .filter(row -> volume.isEmpty() || !row.volumeDeleted())
                .filter(row -> search.test(row.name() + " " + row.volume() + " " + row.claim()))
                .sorted(query.order(ORDERS, "age"))
                .toList();
        return Page.of(matching, query, Function.identity());
    }

    private static SnapshotRow of(BlockSnapshot snapshot, Picture picture) {
        BlockSnapshotStatus status = snapshot.status();
        String name = snapshot.getSpec().volume();
        BlockVolume volume = picture.volumes().get(name);
        boolean deleted = volume == null
                || volume.holder()
                || !(status.volumeId().isEmpty() || status.volumeId().equals(volume.volumeId()));
        return new SnapshotRow(
                snapshot.name(),
                name,
                deleted ? "" : picture.claimOf(name),
                deleted,
                snapshot.isMarkedForDeletion() ? "Deleting" : status.phase().toString(),
                status.takenAt(),
                status.sizeBytes(),
                status.ownBytes(),
                BackupMarks.policy(snapshot),
                snapshot.groupName(),
                status.message(),
                status.takenAt().isEmpty() ? Instant.MAX : Instant.parse(status.takenAt()));
    }
}
