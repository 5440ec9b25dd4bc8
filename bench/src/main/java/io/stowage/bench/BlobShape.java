package io.stowage.bench;

import java.math.BigDecimal;

/**
 * A number of blobs of one size. A blob is sent in equal pieces of whole 4 KiB blocks, as direct I/O needs, so it takes
 * a little more than {@code blobBytes}.
 */
public record BlobShape(int count, long blobBytes) {
    /** Pieces of one blob in flight. */
    public static final int DEPTH = 4;

    private static final int PIECE_BYTES_MAX = 1 << 20;
    private static final int BLOCK_BYTES = 4096;

    public int piecesPerBlob() {
        return Math.toIntExact(Math.ceilDiv(blobBytes, PIECE_BYTES_MAX));
    }

    public int pieceBytes() {
        return (int) Math.ceilDiv(blobBytes, (long) piecesPerBlob() * BLOCK_BYTES) * BLOCK_BYTES;
    }

    public long storedBlobBytes() {
        return (long) piecesPerBlob() * pieceBytes();
    }

    public long storedBytes() {
        return count * storedBlobBytes();
    }

    /** Divides the number of blobs or, if there is only one, its size. */
    public BlobShape scaledDown(int divisor) {
        return count > 1
                ? new BlobShape(Math.ceilDiv(count, divisor), blobBytes)
                : new BlobShape(1, Math.ceilDiv(blobBytes, divisor));
    }

    @Override
    public String toString() {
        return count + " x "
                + BigDecimal.valueOf(blobBytes, 6).stripTrailingZeros().toPlainString() + " MB";
    }
}
