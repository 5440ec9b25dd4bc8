package io.stowage.backup.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.security.GeneralSecurityException;
import java.text.Normalizer;
import java.util.HexFormat;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** A key as its user keeps it: 64 hex digits, or a passphrase. No message from here holds any part of it. */
public final class UserKey {
    public static final int CHARACTERS_MAX = 1024;
    private static final int PASSPHRASE_ROUNDS = 600_000;

    /** Stretching a passphrase takes a core for half a second, and each job needs it. */
    private static final Cache<HashCode, byte[]> STRETCHED =
            CacheBuilder.newBuilder().maximumSize(64).build();

    private final String text;

    private UserKey(String text) {
        this.text = text;
    }

    /** Space around the key is no part of it. Throws an {@link IllegalArgumentException} that continues "the key". */
    public static UserKey parse(String written) {
        String text = Normalizer.normalize(written.replaceAll("\\p{Zs}", " ").strip(), Normalizer.Form.NFC);
        if (text.isEmpty()) {
            throw new IllegalArgumentException("is empty");
        }
        if (text.length() > CHARACTERS_MAX || text.chars().anyMatch(c -> Character.isISOControl(c) && c != '\t')) {
            throw new IllegalArgumentException(
                    "must be one line of at most " + CHARACTERS_MAX + " characters: 64 hex digits, or a passphrase");
        }
        return new UserKey(text);
    }

    byte[] derive(byte[] salt) {
        if (text.matches("\\p{XDigit}{64}")) {
            return Hashing.hmacSha256(HexFormat.of().parseHex(text))
                    .hashBytes(salt)
                    .asBytes();
        }
        HashCode asked = Hashing.hmacSha256(salt).hashString(text, UTF_8);
        return STRETCHED.asMap().computeIfAbsent(asked, _ -> stretch(salt));
    }

    private byte[] stretch(byte[] salt) {
        try {
            return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(new PBEKeySpec(
                            text.toCharArray(), salt, PASSPHRASE_ROUNDS, Seal.Encrypted.KEY_BYTES * Byte.SIZE))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
