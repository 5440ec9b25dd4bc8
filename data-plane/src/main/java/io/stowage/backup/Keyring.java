package io.stowage.backup;

import io.stowage.backup.format.UserKey;
import io.stowage.backup.objects.SecretFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * The user's keys to a place of backups.
 *
 * @param keys the present one first. Any other only opens what has not been rotated yet
 * @param origin where they came from, for messages
 */
public record Keyring(List<UserKey> keys, String origin, RandomGenerator random) {
    public static final Keyring NONE = new Keyring(List.of(), "", new SecureRandom());

    public static final String KEY = "key";

    /** The entries of a Secret, the present key first. */
    public static final List<String> ENTRIES = List.of(KEY, "previousKey");

    /** Reads a file with one key, or a mounted Secret. */
    public static Keyring read(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            return of(SecretFiles.readDirectory(path, ENTRIES), path.toString());
        }
        if (!Files.exists(path)) {
            throw new KeyException("the key is missing: there is no file " + path);
        }
        return of(Map.of(KEY, SecretFiles.read(path)), path.toString());
    }

    public static Keyring of(Map<String, String> entries, String origin) throws IOException {
        if (!entries.containsKey(KEY)) {
            throw new KeyException("the key is missing: " + origin + " has no entry named " + KEY);
        }
        try {
            List<UserKey> keys = ENTRIES.stream()
                    .filter(entries::containsKey)
                    .map(name -> UserKey.parse(entries.getOrDefault(name, "")))
                    .toList();
            return new Keyring(keys, origin, new SecureRandom());
        } catch (IllegalArgumentException e) {
            throw new KeyException("the key in " + origin + " " + e.getMessage());
        }
    }

    /** The keyring of a rotation from this one's keys to that one's. */
    public Keyring replacedBy(Keyring next) {
        return new Keyring(
                Stream.concat(next.keys.stream(), keys.stream()).toList(), next.origin + " or " + origin, random);
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }
}
