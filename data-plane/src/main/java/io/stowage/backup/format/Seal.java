package io.stowage.backup.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import java.util.zip.CRC32C;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Protects the parts of a backup's objects, and binds each to its object's name and to its place there. Thread-safe. */
public sealed interface Seal {
    /** Without a key. It finds damage, but not a forgery. */
    Seal PLAIN = new Checksummed();

    /** The most that sealing adds to a part. */
    int OVERHEAD_BYTES_MAX = Encrypted.NONCE_BYTES + Encrypted.TAG_BYTES;

    /** The name of the key file; empty without a key. */
    String keyId();

    int overheadBytes();

    /** Names an object by its content. */
    String hash(byte[] content);

    byte[] seal(String object, int part, byte[] content);

    /** Takes the remaining bytes. */
    byte[] open(String object, int part, ByteBuffer sealed);

    private static byte[] binding(String object, int part) {
        return (object + "#" + part).getBytes(ISO_8859_1);
    }

    /** The content, and then a CRC32C. */
    final class Checksummed implements Seal {
        private Checksummed() {}

        @Override
        public String keyId() {
            return "";
        }

        @Override
        public int overheadBytes() {
            return Integer.BYTES;
        }

        @Override
        public String hash(byte[] content) {
            return Blob.sha256(content);
        }

        @Override
        public byte[] seal(String object, int part, byte[] content) {
            return Bytes.concat(content, Ints.toByteArray(checksum(object, part, content)));
        }

        @Override
        public byte[] open(String object, int part, ByteBuffer sealed) {
            byte[] content = new byte[Math.max(0, sealed.remaining() - Integer.BYTES)];
            if (sealed.get(content).remaining() != Integer.BYTES
                    || sealed.getInt() != checksum(object, part, content)) {
                throw new IllegalArgumentException("is damaged: it does not match its checksum");
            }
            return content;
        }

        private static int checksum(String object, int part, byte[] content) {
            CRC32C checksum = new CRC32C();
            checksum.update(binding(object, part));
            checksum.update(content);
            return (int) checksum.getValue();
        }
    }

    /** A random nonce, and then AES-256-GCM. Each object has a key of its own, so no key comes near the limit on its nonces. */
    final class Encrypted implements Seal {
        static final int KEY_BYTES = 32;
        private static final int NONCE_BYTES = 12;
        private static final int TAG_BYTES = 16;

        private final String keyId;
        private final byte[] secret;
        private final RandomGenerator random;

        Encrypted(String keyId, byte[] secret, RandomGenerator random) {
            this.keyId = keyId;
            this.secret = secret;
            this.random = random;
        }

        @Override
        public String keyId() {
            return keyId;
        }

        @Override
        public int overheadBytes() {
            return OVERHEAD_BYTES_MAX;
        }

        @Override
        public String hash(byte[] content) {
            return Hashing.hmacSha256(derive("names")).hashBytes(content).toString();
        }

        @Override
        public byte[] seal(String object, int part, byte[] content) {
            byte[] nonce = new byte[NONCE_BYTES];
            random.nextBytes(nonce);
            byte[] sealed = Arrays.copyOf(nonce, content.length + OVERHEAD_BYTES_MAX);
            try {
                cipher(Cipher.ENCRYPT_MODE, object, part, nonce)
                        .doFinal(content, 0, content.length, sealed, NONCE_BYTES);
                return sealed;
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public byte[] open(String object, int part, ByteBuffer sealed) {
            if (sealed.remaining() < OVERHEAD_BYTES_MAX) {
                throw new IllegalArgumentException("is damaged: it is cut short");
            }
            byte[] nonce = new byte[NONCE_BYTES];
            byte[] content = new byte[sealed.remaining() - OVERHEAD_BYTES_MAX];
            try {
                sealed.get(nonce);
                cipher(Cipher.DECRYPT_MODE, object, part, nonce).doFinal(sealed, ByteBuffer.wrap(content));
                return content;
            } catch (AEADBadTagException e) {
                throw new IllegalArgumentException("is damaged: it is not what was encrypted under that name", e);
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }

        private Cipher cipher(int mode, String object, int part, byte[] nonce) throws GeneralSecurityException {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(
                    mode,
                    new SecretKeySpec(derive("object " + object), "AES"),
                    new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
            cipher.updateAAD(binding(object, part));
            return cipher;
        }

        private byte[] derive(String purpose) {
            return Hashing.hmacSha256(secret).hashString(purpose, ISO_8859_1).asBytes();
        }
    }
}
