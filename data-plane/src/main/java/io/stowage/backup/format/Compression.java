package io.stowage.backup.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;

/** One zstd frame that states its length. */
public final class Compression {
    private static final int LEVEL = 3;

    private Compression() {}

    public static byte[] compress(byte[] content) {
        return Zstd.compress(content, LEVEL);
    }

    /** Needs room for the {@link #bound}. Returns the compressed length. */
    static int compress(byte[] content, int length, byte[] into, int offset) {
        return (int) Zstd.compressByteArray(into, offset, bound(length), content, 0, length, LEVEL);
    }

    public static byte[] expand(byte[] compressed, int bytesMax) {
        try {
            long length = compressed.length == 0 ? 0 : Zstd.getFrameContentSize(compressed);
            if (length <= 0 || length > bytesMax) {
                throw new IllegalArgumentException("is damaged: it is not compressed as it should be");
            }
            return Zstd.decompress(compressed, (int) length);
        } catch (ZstdException e) {
            throw new IllegalArgumentException("is damaged: " + e.getMessage(), e);
        }
    }

    /** Leaves room for content that compression makes longer. */
    public static int bound(int contentBytes) {
        return contentBytes + contentBytes / 128 + 1024;
    }
}
