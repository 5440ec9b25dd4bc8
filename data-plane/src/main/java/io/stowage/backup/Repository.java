package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The backups in one place. Whatever it returns has been checked against its hash. */
public final class Repository implements AutoCloseable {
    private static final int COMPRESSION_LEVEL = 3;
    /** Leaves room for a chunk that compression makes longer. */
    private static final int OBJECT_BYTES_MAX = Layout.CHUNK_BYTES_MAX + (64 << 10);

    final ObjectStore store;

    /** Takes ownership of the store, and closes it. */
    public Repository(ObjectStore store) {
        this.store = store;
    }

    /** The complete backups of a volume, or of all if the name is empty, oldest first. */
    public List<BackupName> list(String volumeName) throws IOException {
        if (!volumeName.isEmpty() && !Series.NAME.matcher(volumeName).matches()) {
            throw new IOException("'" + volumeName + "' is not the name of a volume");
        }
        return namesUnder(Series.MANIFESTS + (volumeName.isEmpty() ? "" : volumeName + "/"));
    }

    List<BackupName> list(Series series) throws IOException {
        return namesUnder(series.manifests());
    }

    private List<BackupName> namesUnder(String prefix) throws IOException {
        return store.list(prefix).stream()
                .flatMap(key -> BackupName.ofKey(key).stream())
                .sorted(Comparator.comparing(BackupName::id).thenComparing(BackupName::key))
                .toList();
    }

    /**
     * The backup with that id or, without one, the newest. It refuses to choose between volumes that had the same name.
     *
     * @param volumeId may be empty
     */
    public BackupName find(String volumeName, String volumeId, String id) throws IOException {
        List<BackupName> found = list(volumeName).stream()
                .filter(name -> volumeId.isEmpty() || name.series().volumeId().equals(volumeId))
                .filter(name -> id.isEmpty() || name.id().equals(id))
                .toList();
        if (found.isEmpty()) {
            throw new IOException(store.describe("") + " has no backup " + (id.isEmpty() ? "" : id + " ") + "of volume "
                    + volumeName + (volumeId.isEmpty() ? "" : " with the UUID " + volumeId));
        }
        List<String> volumeIds =
                found.stream().map(name -> name.series().volumeId()).distinct().toList();
        if (volumeIds.size() > 1) {
            throw new IOException("several volumes were called " + volumeName + "; name a backup, or one of the UUIDs "
                    + String.join(", ", volumeIds));
        }
        return newest(found);
    }

    /** Compares across policies by serial or date, not by id: a wrong clock may have raised one policy's ids. */
    private BackupName newest(List<BackupName> oldestFirst) throws IOException {
        Map<Series, BackupName> lastBySeries = new LinkedHashMap<>();
        oldestFirst.forEach(name -> lastBySeries.put(name.series(), name));
        if (lastBySeries.size() == 1) {
            return oldestFirst.getLast();
        }
        Map<BackupName, Manifest.Moment> moments = new LinkedHashMap<>();
        for (BackupName name : lastBySeries.values()) {
            moments.put(name, moment(name));
        }
        Comparator<Manifest.Moment> order = moments.values().stream().allMatch(moment -> moment.serial() > 0)
                ? Comparator.comparingLong(Manifest.Moment::serial)
                : Comparator.comparing(Manifest.Moment::takenAt);
        return Collections.max(moments.entrySet(), Map.Entry.comparingByValue(order))
                .getKey();
    }

    /** When the backup's snapshot was taken. For a damaged manifest, only the date in its id is known. */
    Manifest.Moment moment(BackupName name) throws IOException {
        try {
            return manifest(name).moment();
        } catch (DamagedException _) {
            return Manifest.Moment.dated(name.takenAt());
        }
    }

    /**
     * Whether a backup holds later data than one of the same volume, which may have been deleted.
     *
     * @param otherSerial zero if it is not known
     */
    public boolean newer(BackupName name, BackupName other, long otherSerial) throws IOException {
        if (name.equals(other)) {
            return false;
        }
        if (name.series().equals(other.series()) && name.after(other.id())) {
            return true;
        }
        long serial = moment(name).serial();
        return (serial > 0 && otherSerial > 0) ? serial > otherSerial : name.after(other.id());
    }

    public Manifest manifest(BackupName name) throws IOException {
        try {
            return Manifest.decode(name, require(name.key(), Manifest.BYTES_MAX));
        } catch (IllegalArgumentException e) {
            throw new DamagedException(store, name.key(), String.valueOf(e.getMessage()));
        }
    }

    /** The chunks of a page that hold data, by their place in it. */
    SortedMap<Integer, Blob> index(Manifest manifest, int page) throws IOException {
        Blob index = manifest.pages.get(page);
        if (index == null) {
            return new TreeMap<>();
        }
        String key = manifest.name().series().indexKey(page, index);
        try {
            return Blob.parse(new String(content(key, index), ISO_8859_1), manifest.layout.chunksIn(page));
        } catch (IllegalArgumentException e) {
            throw new DamagedException(store, key, "is damaged: " + e.getMessage());
        }
    }

    byte[] chunk(Manifest manifest, int page, int slot, Blob chunk) throws IOException {
        String key = manifest.name().series().chunkKey(page, chunk);
        byte[] content = content(key, chunk);
        if (content.length != manifest.layout.length(page, slot)) {
            throw new DamagedException(store, key, "is damaged: it has the wrong length");
        }
        return content;
    }

    /** Returns the bytes that were sent. */
    int upload(String key, byte[] content) throws IOException {
        byte[] compressed = Zstd.compress(content, COMPRESSION_LEVEL);
        store.put(key, compressed);
        return compressed.length;
    }

    private byte[] content(String key, Blob blob) throws IOException {
        byte[] compressed = require(key, OBJECT_BYTES_MAX);
        try {
            long length = compressed.length == 0 ? 0 : Zstd.getFrameContentSize(compressed);
            if (length > 0 && length <= Layout.CHUNK_BYTES_MAX) {
                byte[] content = Zstd.decompress(compressed, (int) length);
                if (Blob.sha256(content).equals(blob.sha256())) {
                    return content;
                }
            }
        } catch (ZstdException e) {
            throw new DamagedException(store, key, "is damaged: " + e.getMessage());
        }
        throw new DamagedException(store, key, "is damaged: it does not match its checksum");
    }

    private byte[] require(String key, int bytesMax) throws IOException {
        Optional<byte[]> content = store.get(key, bytesMax);
        return content.orElseThrow(() -> new DamagedException(store, key, "is missing"));
    }

    @Override
    public void close() {
        store.close();
    }
}
