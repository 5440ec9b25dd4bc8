package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.KeyFile;
import io.stowage.backup.format.Seal;
import io.stowage.backup.format.Series;
import io.stowage.backup.format.UserKey;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens, makes and rotates the key files of one place. Thread-safe. */
public final class KeyFiles {
    private final ObjectStore store;
    private final Keyring keyring;
    private final Map<String, KeyFile> files = new ConcurrentHashMap<>();
    private final Map<Series, List<String>> idsBySeries = new ConcurrentHashMap<>();

    /** What a rotation has done. Each problem names a key file that is still as it was. */
    public record Rotation(int rewrapped, int current, List<String> problems) {}

    KeyFiles(ObjectStore store, Keyring keyring) {
        this.store = store;
        this.keyring = keyring;
    }

    boolean hasKey() {
        return !keyring.isEmpty();
    }

    boolean hasPreviousKey() {
        return keyring.keys().size() > 1;
    }

    Seal open(Series series, String keyId) throws IOException {
        String subject = "the backups of " + series.volumeName() + " by policy " + series.policy();
        if (keyring.isEmpty()) {
            throw new KeyException("the key is missing: " + subject
                    + " are encrypted. Give --key-file or --key-secret, or keySecretName in a resource");
        }
        return tryKeys(read(series.keys() + keyId))
                .orElseThrow(
                        () -> new KeyException("wrong key: that in " + keyring.origin() + " does not open " + subject));
    }

    /** Whether someone who lacks the key could have put a plain backup of that name in place of an encrypted one. */
    boolean shouldBeEncrypted(BackupName name) throws IOException {
        if (keyring.isEmpty()) {
            return false;
        }
        List<String> ids = idsBySeries.get(name.series());
        if (ids == null) {
            ids = ids(name.series());
            idsBySeries.put(name.series(), ids);
        }
        return ids.stream().anyMatch(id -> KeyFile.ownerOf(id).compareTo(name.id()) <= 0);
    }

    List<String> ids(Series series) throws IOException {
        return store.list(series.keys()).stream()
                .map(key -> key.substring(series.keys().length()))
                .filter(id -> id.matches(KeyFile.ID))
                .toList();
    }

    /** The seal for a full backup. A second attempt gets that of the first, so that it can keep what has arrived. */
    Seal forFullBackup(BackupName name) throws IOException {
        if (keyring.isEmpty()) {
            return Seal.PLAIN;
        }
        for (String id : ids(name.series())) {
            Optional<Seal> earlier = KeyFile.ownerOf(id).equals(name.id())
                    ? readIfSound(name.series().keys() + id).flatMap(this::tryKeys)
                    : Optional.empty();
            if (earlier.isPresent()) {
                return earlier.get();
            }
        }
        KeyFile file = KeyFile.create(name, salt(), keyring.keys().getFirst(), keyring.random());
        store.put(file.object(), file.encode());
        return tryKeys(file).orElseThrow();
    }

    /** The key files of a place share their salt, so that a listing of all volumes stretches a passphrase only once. */
    private String salt() throws IOException {
        List<String> all = objectsUnder(Series.KEYS);
        Optional<KeyFile> first = all.isEmpty() ? Optional.empty() : readIfSound(all.getFirst());
        return first.map(KeyFile::salt).orElseGet(() -> KeyFile.newSalt(keyring.random()));
    }

    /**
     * Puts each key file under the prefix under the present key. Each is replaced in one step, so after a crash it is under the old
     * key or the new one, and a second run does the rest.
     */
    Rotation rotate(String prefix, TransferSlots requests) throws IOException {
        AtomicInteger rewrapped = new AtomicInteger();
        Set<String> problems = new ConcurrentSkipListSet<>();
        List<String> objects = objectsUnder(prefix);
        requests.each(objects, object -> {
            try {
                // A copy from the start of a long job could undo a later rotation.
                files.remove(object);
                rewrapped.addAndGet(rewrap(read(object)) ? 1 : 0);
            } catch (DamagedException | KeyException e) {
                problems.add(e.getMessage());
            }
        });
        return new Rotation(rewrapped.get(), objects.size() - rewrapped.get() - problems.size(), List.copyOf(problems));
    }

    private boolean rewrap(KeyFile file) throws IOException {
        UserKey present = keyring.keys().getFirst();
        if (file.open(present, keyring.random()).isPresent()) {
            return false;
        }
        KeyFile next = keyring.keys().stream()
                .flatMap(key -> file.rewrap(key, present, keyring.random()).stream())
                .findFirst()
                .orElseThrow(() -> new KeyException(
                        "wrong key: that in " + keyring.origin() + " does not open " + store.describe(file.object())));
        store.put(next.object(), next.encode());
        files.put(next.object(), next);
        return true;
    }

    private List<String> objectsUnder(String prefix) throws IOException {
        return store.list(prefix).stream()
                .filter(object -> KeyFile.idIn(object).matches(KeyFile.ID))
                .toList();
    }

    private Optional<Seal> tryKeys(KeyFile file) {
        return keyring.keys().stream()
                .flatMap(key -> file.open(key, keyring.random()).stream())
                .findFirst();
    }

    private Optional<KeyFile> readIfSound(String object) throws IOException {
        try {
            return Optional.of(read(object));
        } catch (DamagedException _) {
            return Optional.empty();
        }
    }

    private KeyFile read(String object) throws IOException {
        KeyFile file = files.get(object);
        if (file == null) {
            file = DamagedException.parse(
                    store, object, store.get(object, KeyFile.BYTES_MAX), bytes -> KeyFile.decode(object, bytes));
            files.put(object, file);
        }
        return file;
    }
}
