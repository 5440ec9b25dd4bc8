package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Seal;
import io.stowage.backup.format.Series;
import io.stowage.backup.objects.ObjectStore;
import io.stowage.protocol.DiskContent;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one backup: a marker, a note, the packs and indexes, and last the manifest. It refers only to objects of its own and
 * to those of its base, the newest backup at its start. {@link Pruner} relies on that. After a crash, run it again.
 */
public final class BackupWriter {
    private static final Logger LOG = LoggerFactory.getLogger(BackupWriter.class);
    private static final int FORMAT = 2;

    private final Repository repository;
    private final BackupName name;
    private final Series series;
    private final Layout layout;
    private final SnapshotContent snapshot;
    private final CopyProgress progress;

    /** The series has a later backup, so this one is not made. */
    public static final class SupersededException extends IOException {
        private static final long serialVersionUID = 1;

        SupersededException(BackupName later) {
            super("the backup " + later.id() + " exists already, and is no older");
        }
    }

    public BackupWriter(
            Repository repository, BackupName name, Layout layout, SnapshotContent snapshot, CopyProgress progress) {
        this.repository = repository;
        this.name = name;
        this.series = name.series();
        this.layout = layout;
        this.snapshot = snapshot;
        this.progress = progress;
    }

    /** Without a filesystem in the origin, the snapshot's first block tells it. */
    public void write(Manifest.Origin origin, Manifest.Moment moment) throws IOException {
        ObjectStore store = repository.store;
        String marker = series.unfinished() + name.id();
        // Write the marker before choosing a base. A concurrent pruner then either sees the marker and keeps all
        // objects, or has already removed its manifests, so that none of them can become the base.
        store.put(marker, BackupIds.marker(moment));
        List<BackupName> earlier = repository.list(series);
        if (!earlier.contains(name)
                || !repository.manifest(name).origin().snapshotId().equals(origin.snapshotId())) {
            if (!earlier.isEmpty() && !name.after(earlier.getLast().id())) {
                removeMarker(marker);
                throw new SupersededException(earlier.getLast());
            }
            Manifest.Origin described = origin.filesystem().isEmpty()
                    ? new Manifest.Origin(origin.snapshotId(), filesystem(), origin.claim(), origin.group())
                    : origin;
            byte[] manifest = (earlier.isEmpty()
                            ? writePages(null, described, moment)
                            : writePagesOn(earlier.getLast(), described, moment))
                    .encode();
            if (store.get(marker, 1).isEmpty()) {
                throw new IOException("the backup " + name.id() + " was finished or given up by another writer");
            }
            store.put(name.key(), manifest);
            progress.addTransferred(manifest.length);
        }
        removeMarker(marker);
    }

    /** A store that refuses deletions must not fail the backup. Pruning tries again, and reports it. */
    private void removeMarker(String marker) {
        try {
            repository.store.delete(marker);
        } catch (IOException e) {
            LOG.debug("{}: the marker stays: {}", series.volumeName(), e.getMessage());
        }
    }

    private String filesystem() throws IOException {
        return DiskContent.filesystemIn(snapshot.read(List.of(new ByteRange(0, Layout.BLOCK_BYTES))))
                .map(found -> found == DiskContent.XFS ? "xfs" : "ext4")
                .orElse("");
    }

    private Manifest writePagesOn(BackupName baseName, Manifest.Origin origin, Manifest.Moment moment)
            throws IOException {
        try {
            Manifest base = repository.manifest(baseName);
            return writePages(mayShareWith(base) ? base : null, origin, moment);
        } catch (DamagedException e) {
            LOG.warn("{}: making a full backup, since {}", series.volumeName(), e.getMessage());
            return writePages(null, origin, moment);
        }
    }

    private boolean mayShareWith(Manifest base) throws IOException {
        return base.format() == FORMAT
                && base.encrypted() == repository.keys.hasKey()
                && base.layout().sameChunking(layout)
                && base.sizeBytes() <= layout.sizeBytes()
                && repository.notes(series).stream()
                        .noneMatch(note -> note.kind() == Note.Kind.DAMAGED
                                && note.backupId().compareTo(base.fullId()) >= 0);
    }

    private Manifest writePages(@Nullable Manifest base, Manifest.Origin origin, Manifest.Moment moment)
            throws IOException {
        repository.write(
                series,
                base == null
                        ? Note.of(name.id(), Note.Kind.FULL)
                        : new Note(name.id(), Note.Kind.BASE, base.name().id()));
        Seal seal = base == null ? repository.keys.forFullBackup(name) : base.seal();
        SortedMap<Integer, Blob> pages =
                new PageWriter(repository, name, layout, seal, snapshot, progress).writeAll(base);
        return new Manifest(
                name, FORMAT, seal, origin, moment, layout, base == null ? name.id() : base.fullId(), pages);
    }
}
