package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Note;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps pruners, of any cluster, from a backup that is being restored. It needs the right to write, so a failure is no error. A hold
 * that is not released runs out.
 *
 * @param holder the UUID of the volume that is being filled
 */
public record BackupHold(Repository repository, BackupName name, String holder) {
    public static final Duration RENEW_AFTER = Duration.ofHours(1);
    private static final Duration LIFETIME = Duration.ofHours(3);
    private static final Logger LOG = LoggerFactory.getLogger(BackupHold.class);

    /** Call it before reading the manifest, and again while the restore lasts. */
    public void renew(Instant now) {
        try {
            // Whole hours, so that a restore that keeps failing leaves few notes.
            repository.write(
                    name.series(), Note.hold(name.id(), now.plus(LIFETIME).truncatedTo(ChronoUnit.HOURS), holder));
        } catch (IOException e) {
            LOG.debug("backup {} is not held: {}", name.id(), e.getMessage());
        }
    }

    public void release() {
        try {
            for (Note note : repository.notes(name.series())) {
                if (note.heldBy(holder)) {
                    repository.store.delete(note.key(name.series()));
                }
            }
        } catch (IOException e) {
            LOG.debug("the hold on backup {} is left to run out: {}", name.id(), e.getMessage());
        }
    }
}
