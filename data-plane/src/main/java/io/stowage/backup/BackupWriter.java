package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stowage.backup.objects.ObjectStore;
import io.stowage.protocol.DiskContent;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one backup: a marker, the chunks and indexes, and last the manifest. It refers only to objects of its own and
 * to those of its base, the newest backup at its start. {@link Pruner} relies on that. After a crash, run it again.
 */
public final class BackupWriter {
    private static final Logger LOG = LoggerFactory.getLogger(BackupWriter.class);
    private static final byte[] ZEROS = new byte[Layout.CHUNK_BYTES_MAX];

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

    public void write(String snapshotId, Manifest.Moment moment, String claim) throws IOException {
        ObjectStore store = repository.store;
        String marker = series.unfinished() + name.id();
        // Write the marker before choosing a base. A concurrent pruner then either sees the marker and keeps all
        // objects, or has already removed its manifests, so that none of them can become the base.
        store.put(marker, BackupIds.marker(moment));
        List<BackupName> earlier = repository.list(series);
        if (!earlier.contains(name)
                || !repository.manifest(name).origin().snapshotId().equals(snapshotId)) {
            if (!earlier.isEmpty() && !name.after(earlier.getLast().id())) {
                store.delete(marker);
                throw new SupersededException(earlier.getLast());
            }
            String filesystem = DiskContent.filesystemIn(snapshot.read(0, Layout.BLOCK_BYTES))
                    .map(found -> found == DiskContent.XFS ? "xfs" : "ext4")
                    .orElse("");
            NavigableMap<Integer, Blob> pages = earlier.isEmpty() ? writePages(null) : writePagesOn(earlier.getLast());
            byte[] manifest = new Manifest(
                            name, new Manifest.Origin(snapshotId, filesystem, claim), moment, layout, pages)
                    .encode();
            if (store.get(marker, 1).isEmpty()) {
                throw new IOException("the backup " + name.id() + " was finished or given up by another writer");
            }
            store.put(name.key(), manifest);
            progress.addTransferred(manifest.length);
        }
        store.delete(marker);
    }

    private NavigableMap<Integer, Blob> writePagesOn(BackupName baseName) throws IOException {
        try {
            Manifest base = repository.manifest(baseName);
            return writePages(base.layout.sameChunking(layout) && base.sizeBytes() <= layout.sizeBytes() ? base : null);
        } catch (DamagedException e) {
            LOG.warn("{}: making a full backup, since {}", series.volumeName(), e.getMessage());
            return writePages(null);
        }
    }

    private NavigableMap<Integer, Blob> writePages(@Nullable Manifest base) throws IOException {
        Optional<RoaringBitmap> changed = base == null
                ? Optional.empty()
                : snapshot.changedSince(base.origin().snapshotId());
        RoaringBitmap candidates = chunksOf(changed.isPresent() ? changed.get() : snapshot.allocated());
        if (base != null && base.sizeBytes() < layout.sizeBytes()) {
            // A short last chunk has become longer.
            candidates.add(base.layout.chunks() - 1);
        }
        // A chunk that has been discarded whole leaves the index without being read.
        RoaringBitmap withData =
                changed.isPresent() ? chunksOf(snapshot.allocatedAmong(granulesOf(candidates))) : candidates;
        NavigableMap<Integer, Blob> pages = new TreeMap<>();
        for (int page = 0; page < layout.pages(); page++) {
            Blob before = base == null ? null : base.pages.get(page);
            int first = layout.firstChunk(page);
            List<Integer> slots = candidates.intersects(first, (long) first + layout.chunksIn(page))
                    ? IntStream.range(0, layout.chunksIn(page))
                            .filter(slot -> candidates.contains(first + slot))
                            .boxed()
                            .toList()
                    : List.of();
            if (before == null && slots.isEmpty()) {
                continue;
            }
            // Read the index of an unchanged page too, or the new backup would inherit a damaged one.
            NavigableMap<Integer, Blob> old = new TreeMap<>(base == null ? Map.of() : repository.index(base, page));
            NavigableMap<Integer, Blob> index =
                    new ConcurrentSkipListMap<>(changed.isPresent() ? old : new TreeMap<>());
            slots.forEach(index::remove);
            List<Integer> toRead = slots.stream()
                    .filter(slot -> withData.contains(first + slot))
                    .toList();
            writeChunks(page, toRead, old, index);
            if (!index.isEmpty()) {
                pages.put(page, before != null && index.equals(old) ? before : writeIndex(page, index));
            }
        }
        return pages;
    }

    private void writeChunks(
            int page, List<Integer> slots, NavigableMap<Integer, Blob> old, NavigableMap<Integer, Blob> index)
            throws IOException {
        Set<String> uploaded = ConcurrentHashMap.newKeySet();
        if (!slots.isEmpty()) {
            repository.store.list(series.directory(page, name.id()), uploaded::add);
        }
        ParallelTransfers.each(slots, slot -> {
            byte[] content = snapshot.read(layout.offset(page, slot), layout.length(page, slot));
            if (!Arrays.equals(content, 0, content.length, ZEROS, 0, content.length)) {
                Blob own = new Blob(name.id(), Blob.sha256(content));
                Blob before = old.get(slot);
                boolean same = before != null && before.sha256().equals(own.sha256());
                if (!same && uploaded.add(series.chunkKey(page, own))) {
                    progress.addTransferred(repository.upload(series.chunkKey(page, own), content));
                }
                index.put(slot, same ? before : own);
            }
            progress.addExamined(content.length);
        });
    }

    private Blob writeIndex(int page, NavigableMap<Integer, Blob> index) throws IOException {
        byte[] content = Blob.format(index).getBytes(ISO_8859_1);
        Blob blob = new Blob(name.id(), Blob.sha256(content));
        progress.addTransferred(repository.upload(series.indexKey(page, blob), content));
        return blob;
    }

    private RoaringBitmap chunksOf(RoaringBitmap granules) {
        return covering(granules, snapshot.granuleBytes(), layout.chunkBytes());
    }

    private RoaringBitmap granulesOf(RoaringBitmap chunks) {
        return covering(chunks, layout.chunkBytes(), snapshot.granuleBytes());
    }

    /** The units of one size that overlap a set of units of another. */
    private static RoaringBitmap covering(RoaringBitmap units, long fromBytes, long toBytes) {
        RoaringBitmap covering = new RoaringBitmap();
        units.forEach(
                (int unit) -> covering.add(unit * fromBytes / toBytes, Math.ceilDiv((unit + 1) * fromBytes, toBytes)));
        return covering;
    }
}
