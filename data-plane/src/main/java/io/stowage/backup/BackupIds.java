package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Chooses the id of a new backup. Ids must rise within a series, because pruners and standbys rely on their order.
 *
 * <p>An id is normally the time of its snapshot. But a clock that was once wrong leaves an id in the future. A newer
 * snapshot then gets that id, plus one millisecond for each step between their serials. So a second attempt chooses the
 * same id, and no two snapshots share one.
 */
public final class BackupIds {
    /** An id up to this far in the future may come from a clock that is only a little fast, and is trusted. */
    private static final Duration SKEW_MAX = Duration.ofMinutes(5);

    private static final int SERIAL_DIGITS_MAX = 18;

    private BackupIds() {}

    /** For a snapshot older than the last backup, the id is not raised, so {@link BackupWriter} refuses it. */
    public static BackupName choose(Repository repository, Series series, Manifest.Moment moment, Instant now)
            throws IOException {
        List<Instant> candidates = new ArrayList<>(List.of(moment.takenAt()));
        List<BackupName> complete = repository.list(series);
        if (!complete.isEmpty()) {
            BackupName last = complete.getLast();
            candidates.add(timeAfter(last, repository.moment(last).serial(), moment, now));
        }
        // An abandoned backup with a later id would keep the pruner from freeing anything.
        for (String marker : repository.store.list(series.unfinished())) {
            String id = marker.substring(series.unfinished().length());
            BackupName unfinished = BackupName.ofKey(series.manifests() + id).orElse(null);
            if (unfinished != null
                    && (complete.isEmpty()
                            || unfinished.after(complete.getLast().id()))) {
                candidates.add(timeAfter(unfinished, serialInMarker(repository.store, marker), moment, now));
            }
        }
        return BackupName.of(series, Collections.max(candidates));
    }

    /**
     * A time after the other backup's id if that backup is of an older snapshot; else the snapshot's own time. Version
     * 0.1.0 wrote no serial, so its backups count as older only if their id lies in the future.
     */
    private static Instant timeAfter(BackupName other, long otherSerial, Manifest.Moment moment, Instant now) {
        boolean older = otherSerial == 0 ? other.takenAt().isAfter(now.plus(SKEW_MAX)) : otherSerial <= moment.serial();
        return (older && moment.serial() > 0)
                ? other.takenAt().plusMillis(moment.serial() - otherSerial)
                : moment.takenAt();
    }

    static byte[] marker(Manifest.Moment moment) {
        return Long.toString(moment.serial()).getBytes(ISO_8859_1);
    }

    private static long serialInMarker(ObjectStore store, String marker) throws IOException {
        return store.get(marker, SERIAL_DIGITS_MAX)
                .map(content -> new String(content, ISO_8859_1))
                .filter(text -> text.matches("[0-9]+"))
                .map(Long::parseLong)
                .orElse(0L);
    }
}
