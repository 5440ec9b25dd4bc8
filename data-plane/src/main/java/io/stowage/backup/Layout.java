package io.stowage.backup;

/** How a volume is cut into chunks, and the chunks are grouped into the pages of an index. */
public record Layout(long sizeBytes, int chunkBytes, int pageChunks) {
    static final int BLOCK_BYTES = 4096;
    static final int CHUNK_BYTES_MAX = 1 << 20;
    static final int PAGE_CHUNKS_MAX = 1024;
    static final int PAGES_MAX = 65_536;

    public Layout {
        if (chunkBytes <= 0
                || chunkBytes > CHUNK_BYTES_MAX
                || pageChunks <= 0
                || pageChunks > PAGE_CHUNKS_MAX
                || sizeBytes <= 0
                || sizeBytes > (long) PAGES_MAX * pageChunks * chunkBytes
                || (sizeBytes | chunkBytes) % BLOCK_BYTES != 0) {
            throw new IllegalArgumentException("its sizes are out of range");
        }
    }

    public static Layout of(long sizeBytes) {
        return new Layout(sizeBytes, CHUNK_BYTES_MAX, PAGE_CHUNKS_MAX);
    }

    boolean sameChunking(Layout other) {
        return chunkBytes == other.chunkBytes && pageChunks == other.pageChunks;
    }

    int chunks() {
        return (int) Math.ceilDiv(sizeBytes, chunkBytes);
    }

    int pages() {
        return Math.ceilDiv(chunks(), pageChunks);
    }

    int firstChunk(int page) {
        return page * pageChunks;
    }

    int chunksIn(int page) {
        return Math.clamp(chunks() - firstChunk(page), 0, pageChunks);
    }

    long offset(int page, int slot) {
        return Math.min(sizeBytes, ((long) firstChunk(page) + slot) * chunkBytes);
    }

    int length(int page, int slot) {
        return (int) (offset(page, slot + 1) - offset(page, slot));
    }
}
