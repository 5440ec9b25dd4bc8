package io.stowage.csi.node;

import io.stowage.csi.FsType;
import java.util.Arrays;

/** A volume's bytes, as the {@link Formatter} sees them. A method that cannot do its whole job throws. */
interface Medium {
    int BLOCK_BYTES = 4096;

    long sizeBytes();

    /** One block, past any cache. */
    byte[] read(long offset);

    /** One block, durably. */
    void write(long offset, byte[] block);

    /** Whether the target says that no block from {@code fromOffset} on holds data, but that at {@code exceptOffset}. */
    boolean unwritten(long fromOffset, long exceptOffset);

    /** Runs mkfs, durably. {@code zeroed} says that it need not write zeros. */
    void makeFilesystem(FsType type, boolean zeroed);

    /** The kind of content that blkid finds, or empty. */
    String signature();

    static boolean isZeros(byte[] block) {
        return Arrays.equals(block, new byte[BLOCK_BYTES]);
    }
}
