package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Note;
import io.stowage.backup.format.Series;
import io.stowage.backup.format.Workspaces;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The backups in one place. Whatever it returns has been checked against its hash. */
public final class Repository implements AutoCloseable {
    /** Each transfer of data holds a pack in memory. */
    private static final int DATA_HELPERS = 6;

    private static final int REQUEST_HELPERS = 31;

    final ObjectStore store;
    final KeyFiles keys;

    /** For packs, chunks and pages. */
    final TransferSlots data;

    final Workspaces workspaces = new Workspaces();

    /** For small objects, where only the round trip counts. */
    final TransferSlots requests;

    /** Takes ownership of the store, and closes it. */
    public Repository(ObjectStore store, Keyring keyring) {
        this(store, keyring, TransferSlots.withHelpers(DATA_HELPERS));
    }

    public Repository(ObjectStore store, Keyring keyring, TransferSlots data) {
        this(store, keyring, data, TransferSlots.withHelpers(REQUEST_HELPERS));
    }

    public Repository(ObjectStore store, Keyring keyring, TransferSlots data, TransferSlots requests) {
        this.store = store;
        this.keys = new KeyFiles(store, keyring);
        this.data = data;
        this.requests = requests;
    }

    /** Runs a query that reads small objects, such as manifests, for many backups at a time. */
    public <R> List<R> map(List<BackupName> names, TransferSlots.Query<BackupName, R> query) throws IOException {
        return requests.map(names, query);
    }

    /** The complete backups of a volume, or of all if the name is empty, oldest first. */
    public List<BackupName> list(String volumeName) throws IOException {
        if (!volumeName.isEmpty() && !Series.NAME.matcher(volumeName).matches()) {
            throw new IOException("'" + volumeName + "' is not the name of a volume");
        }
        return namesUnder(Series.MANIFESTS + (volumeName.isEmpty() ? "" : volumeName + "/"));
    }

    public List<BackupName> list(Series series) throws IOException {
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
        return newest(id.isEmpty() && keys.hasKey() ? withoutPlainSeries(found) : found);
    }

    /** Anyone who can write to the store can add a plain series. With a key, it must not pass for the newest of an encrypted volume. */
    private List<BackupName> withoutPlainSeries(List<BackupName> oldestFirst) throws IOException {
        Collection<BackupName> lasts = lastOfEachSeries(oldestFirst);
        List<BackupName> others = new ArrayList<>();
        for (BackupName name : lasts.size() == 1 ? List.<BackupName>of() : lasts) {
            if (!isPlain(name)) {
                others.add(name);
            }
        }
        return others.isEmpty() ? oldestFirst : others;
    }

    private boolean isPlain(BackupName name) throws IOException {
        try {
            return !manifest(name).encrypted();
        } catch (DamagedException | KeyException _) {
            return false;
        }
    }

    private static Collection<BackupName> lastOfEachSeries(List<BackupName> oldestFirst) {
        Map<Series, BackupName> lastBySeries = new LinkedHashMap<>();
        oldestFirst.forEach(name -> lastBySeries.put(name.series(), name));
        return lastBySeries.values();
    }

    /** Compares across policies by serial or date, not by id: a wrong clock may have raised one policy's ids. */
    private BackupName newest(List<BackupName> oldestFirst) throws IOException {
        Collection<BackupName> lasts = lastOfEachSeries(oldestFirst);
        if (lasts.size() == 1) {
            return oldestFirst.getLast();
        }
        Map<BackupName, Manifest.Moment> moments = new LinkedHashMap<>();
        for (BackupName name : lasts) {
            moments.put(name, moment(name));
        }
        Comparator<Manifest.Moment> order = moments.values().stream().allMatch(moment -> moment.serial() > 0)
                ? Comparator.comparingLong(Manifest.Moment::serial)
                : Comparator.comparing(Manifest.Moment::takenAt);
        return Collections.max(moments.entrySet(), Map.Entry.comparingByValue(order))
                .getKey();
    }

    /** When the backup's snapshot was taken. For a manifest that cannot be read, only the date in its id is known. */
    Manifest.Moment moment(BackupName name) throws IOException {
        try {
            return manifest(name).moment();
        } catch (DamagedException | KeyException _) {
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
        Manifest manifest = read(
                name.key(),
                Manifest.BYTES_MAX,
                bytes -> Manifest.decode(name, bytes, keyId -> keys.open(name.series(), keyId)));
        if (!manifest.encrypted() && keys.shouldBeEncrypted(name)) {
            throw new DamagedException(store, name.key(), "is not encrypted, though its series was by then");
        }
        return manifest;
    }

    Pages pages(Manifest manifest) {
        return manifest.format() == 1 ? new ChunkPages(this, manifest) : new PackPages(this, manifest);
    }

    List<Note> notes(Series series) throws IOException {
        return store.list(series.notes()).stream()
                .flatMap(key -> Note.parse(key.substring(series.notes().length())).stream())
                .toList();
    }

    void write(Series series, Note note) throws IOException {
        store.put(note.key(series), new byte[0]);
    }

    /** Puts the keys of all series under the keyring's first key. No other object changes. */
    public KeyFiles.Rotation rotateKeys() throws IOException {
        return keys.rotate(Series.KEYS, requests);
    }

    /** The same for one series, if the keyring has a previous key. Returns the problems. */
    public List<String> finishRotation(Series series) throws IOException {
        return keys.hasPreviousKey() ? keys.rotate(series.keys(), requests).problems() : List.of();
    }

    <T> T read(String key, int bytesMax, DamagedException.Parser<byte[], T> parser) throws IOException {
        return DamagedException.parse(store, key, store.get(key, bytesMax), parser);
    }

    @Override
    public void close() {
        store.close();
    }
}
