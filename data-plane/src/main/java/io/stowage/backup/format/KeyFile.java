package io.stowage.backup.format;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * The random key of a full backup and of those that build on it, wrapped under the user's key. Its checksum needs no key, so a
 * wrong key can be told from damage.
 *
 * @param object its name in the store
 * @param salt in hex
 */
public record KeyFile(String object, String salt, String wrapped) {
    public static final int BYTES_MAX = 4096;

    /** The id of the full backup, and a random part, so that two writers of one backup never replace each other's key. */
    public static final String ID = BackupName.ID + "-[0-9a-f]{16}";

    private static final String KIND = "stowage-key";
    private static final int SALT_BYTES = 16;

    public static String newSalt(RandomGenerator random) {
        return HexFormat.of().formatHex(randomBytes(SALT_BYTES, random));
    }

    public static KeyFile create(BackupName owner, String salt, UserKey key, RandomGenerator random) {
        String object =
                owner.series().keys() + owner.id() + "-" + HexFormat.of().toHexDigits(random.nextLong());
        return new KeyFile(object, salt, "").wrapping(randomBytes(Seal.Encrypted.KEY_BYTES, random), key, random);
    }

    /** The backup that made the key with this id. */
    public static String ownerOf(String id) {
        return id.substring(0, id.lastIndexOf('-'));
    }

    public static String idIn(String object) {
        return object.substring(object.lastIndexOf('/') + 1);
    }

    /** Empty for the wrong key. */
    public Optional<Seal> open(UserKey key, RandomGenerator random) {
        return unwrap(key, random).map(secret -> new Seal.Encrypted(idIn(object), secret, random));
    }

    /** The same secret under the new key. Empty if the old key is wrong. */
    public Optional<KeyFile> rewrap(UserKey oldKey, UserKey newKey, RandomGenerator random) {
        return unwrap(oldKey, random).map(secret -> wrapping(secret, newKey, random));
    }

    private KeyFile wrapping(byte[] secret, UserKey key, RandomGenerator random) {
        return new KeyFile(
                object, salt, HexFormat.of().formatHex(wrapper(key, random).seal(object, 0, secret)));
    }

    private Optional<byte[]> unwrap(UserKey key, RandomGenerator random) {
        try {
            return Optional.of(wrapper(key, random)
                    .open(object, 0, ByteBuffer.wrap(HexFormat.of().parseHex(wrapped))));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    private Seal wrapper(UserKey key, RandomGenerator random) {
        return new Seal.Encrypted("", key.derive(HexFormat.of().parseHex(salt)), random);
    }

    private static byte[] randomBytes(int count, RandomGenerator random) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    public byte[] encode() {
        return new TextObject(2, new TreeMap<>(Map.of("name", object, "salt", salt, "wrapped", wrapped)), "")
                .encode(KIND);
    }

    public static KeyFile decode(String object, byte[] bytes) {
        TextObject text = TextObject.decode(KIND, bytes);
        if (!text.field("name").equals(object)) {
            throw new IllegalArgumentException("is damaged: it is another key file");
        }
        if (!text.field("salt").matches("[0-9a-f]{32}")
                || !text.field("wrapped").matches("[0-9a-f]{120}")) {
            throw new IllegalArgumentException("is damaged: its fields are invalid");
        }
        return new KeyFile(object, text.field("salt"), text.field("wrapped"));
    }
}
