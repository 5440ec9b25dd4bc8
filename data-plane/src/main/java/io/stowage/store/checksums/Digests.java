package io.stowage.store.checksums;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** SHA-256 of data blocks. */
public final class Digests {
    public static final int BYTES = 32;

    private Digests() {}

    public static byte[] of(ByteBuf data, int firstBlock, int count) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(data.nioBuffer(firstBlock * BLOCK_BYTES, count * BLOCK_BYTES));
            return digest.digest();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }
}
