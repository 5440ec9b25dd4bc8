package io.stowage.backup.format;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Blocks of one page, in one object: the length of the sealed {@link PackTable} (4), that table, and the sealed frames. A frame is
 * up to 256 blocks, compressed together.
 */
public final class Pack {
    public static final int BLOCKS_MAX = 2048;
    public static final int FRAME_BLOCKS = 256;
    static final int FRAME_BYTES = FRAME_BLOCKS * Layout.BLOCK_BYTES;

    /** This much of a pack's start holds its table. */
    public static final int HEAD_BYTES_MAX = Integer.BYTES + PackTable.BYTES_MAX + Seal.OVERHEAD_BYTES_MAX;

    private final Seal seal;
    private final String object;
    private final PackTable table;
    private final List<ByteBuffer> frames = new ArrayList<>();

    /** Checks the table and the length. The frames are checked as they are read. */
    public Pack(Seal seal, String object, Blob blob, ByteBuffer in) {
        this.seal = seal;
        this.object = object;

        table = table(seal, object, blob, in);
        for (int frame = 0; frame < table.frames(); frame++) {
            frames.add(take(in, (long) table.frameBytes(frame) + seal.overheadBytes()));
        }
        if (in.hasRemaining()) {
            throw new IllegalArgumentException("is damaged: it is too long");
        }
    }

    /** A pack of that many blocks is shorter than this. */
    public static int bytesMax(int blocks) {
        return HEAD_BYTES_MAX + PackBuilder.workspaceBytes(blocks);
    }

    /** Reads the table from a pack's start. */
    public static PackTable table(Seal seal, String object, Blob blob, ByteBuffer in) {
        byte[] encoded = seal.open(object, 0, take(in, take(in, Integer.BYTES).getInt()));
        if (!seal.hash(encoded).equals(blob.hash())) {
            throw new IllegalArgumentException("is damaged: it does not match its name");
        }
        return new PackTable(encoded);
    }

    private static ByteBuffer take(ByteBuffer in, long length) {
        if (length < 0 || length > in.remaining()) {
            throw new IllegalArgumentException("is damaged: it is cut short");
        }
        ByteBuffer part = in.slice(in.position(), (int) length);
        in.position(in.position() + (int) length);
        return part;
    }

    public PackTable table() {
        return table;
    }

    /** The blocks of the slots from {@code frame * FRAME_BLOCKS} on, each checked against its hash. */
    public byte[] frame(int frame) {
        byte[] data = Compression.expand(
                seal.open(object, frame + 1, frames.get(frame).duplicate()), FRAME_BYTES);
        int first = frame * FRAME_BLOCKS;
        int blocks = Math.min(FRAME_BLOCKS, table.count() - first);
        if (data.length != blocks * Layout.BLOCK_BYTES
                || !IntStream.range(0, blocks).allMatch(i -> table.matches(first + i, data, i * Layout.BLOCK_BYTES))) {
            throw new IllegalArgumentException("is damaged: a block does not match its hash");
        }
        return data;
    }

    public int frames() {
        return frames.size();
    }
}
