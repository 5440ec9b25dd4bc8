package io.stowage.backup.format;

/** How a volume is cut into chunks, and the chunks are grouped into pages, each with an index. In format 2 a chunk is a block. */
public record Layout(long sizeBytes, int chunkBytes, int pageChunks) {
    public static final int BLOCK_BYTES = 4096;
    public static final int CHUNK_BYTES_MAX = 1 << 20;
    static final int PAGE_CHUNKS_MAX = 1 << 20;
    private static final int PAGES_MAX = 65_536;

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
        return new Layout(sizeBytes, BLOCK_BYTES, PAGE_CHUNKS_MAX);
    }

    public boolean sameChunking(Layout other) {
        return chunkBytes == other.chunkBytes && pageChunks == other.pageChunks;
    }

    public int pages() {
        return pageAt(sizeBytes - 1) + 1;
    }

    public int pageAt(long offset) {
        return (int) (offset / chunkBytes / pageChunks);
    }

    public int chunksIn(int page) {
        return (int) Math.ceilDiv(end(page) - offset(page, 0), chunkBytes);
    }

    public long offset(int page, int slot) {
        return Math.min(sizeBytes, ((long) page * pageChunks + slot) * chunkBytes);
    }

    public long end(int page) {
        return offset(page + 1, 0);
    }
}
