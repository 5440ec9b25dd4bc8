package io.stowage.csi.node;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * A block that says that a volume's first format has begun, and that nobody has had the volume since.
 *
 * <p>It is on the volume so that it follows it to another node. Its place and text are part of the stored format.
 */
final class FormatMarker {
    /** Each mkfs wipes the last 128 KiB, and puts nothing just before them. */
    private static final long BYTES_FROM_END = 256 << 10;

    private final Medium medium;
    private final long offset;
    private final byte[] block;

    FormatMarker(Medium medium, String program, String volumeUuid) {
        this.medium = medium;
        offset = medium.sizeBytes() - BYTES_FROM_END;
        String text = "Stowage: the first " + program + " of volume " + volumeUuid + " has not finished.\n";
        block = Arrays.copyOf(text.getBytes(StandardCharsets.US_ASCII), Medium.BLOCK_BYTES);
    }

    boolean present() {
        return Arrays.equals(medium.read(offset), block);
    }

    /** Whether the volume holds nothing. The marker's block may count as written after a power cut that lost it. */
    boolean mediumIsBlank(byte[] start) {
        return Medium.isZeros(start) && Medium.isZeros(medium.read(offset)) && medium.unwritten(0, offset);
    }

    void write() {
        medium.write(offset, block);
    }

    void erase() {
        if (present()) {
            medium.write(offset, new byte[Medium.BLOCK_BYTES]);
        }
    }
}
