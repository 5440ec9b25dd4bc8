package io.stowage.backup.format;

import com.google.common.io.ByteSource;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Makes one {@link Pack}, in a workspace that it borrows. */
public final class PackBuilder {
    private static final int FRAME_ROOM_BYTES = Compression.bound(Pack.FRAME_BYTES) + Seal.OVERHEAD_BYTES_MAX;

    private final Seal seal;
    private final byte[] workspace;
    private final PackTable.Builder table = new PackTable.Builder();
    private final List<Integer> frameLengths = new ArrayList<>();
    private final ByteBuffer pending;

    public PackBuilder(Seal seal, int blocksMax, byte[] workspace) {
        this.seal = seal;
        this.workspace = workspace;
        pending = ByteBuffer.allocate(Math.min(blocksMax, Pack.FRAME_BLOCKS) * Layout.BLOCK_BYTES);
    }

    public static int workspaceBytes(int blocksMax) {
        int lastFrameBytes = blocksMax % Pack.FRAME_BLOCKS * Layout.BLOCK_BYTES;
        return blocksMax / Pack.FRAME_BLOCKS * FRAME_ROOM_BYTES
                + Compression.bound(lastFrameBytes)
                + Seal.OVERHEAD_BYTES_MAX;
    }

    /** Blocks come in ascending order. */
    public void add(int block, byte[] data, int offset) {
        table.add(block, data, offset);
        if (!pending.put(data, offset, Layout.BLOCK_BYTES).hasRemaining()) {
            endFrame();
        }
    }

    private void endFrame() {
        if (pending.position() > 0) {
            frameLengths.add(Compression.compress(
                    pending.array(), pending.position(), workspace, frameLengths.size() * FRAME_ROOM_BYTES));
            pending.clear();
        }
    }

    /** Call it after the last block. */
    public String hash() {
        endFrame();
        return seal.hash(table.encode(frameLengths));
    }

    /** The object's bytes, most of which lie in the workspace. Call it once, after {@link #hash}. */
    public ByteSource finish(String object) {
        byte[] sealedTable = seal.seal(object, 0, table.encode(frameLengths));
        List<ByteSource> parts = new ArrayList<>();
        parts.add(ByteSource.wrap(Bytes.concat(Ints.toByteArray(sealedTable.length), sealedTable)));
        for (int frame = 0; frame < frameLengths.size(); frame++) {
            int start = frame * FRAME_ROOM_BYTES;
            byte[] sealed =
                    seal.seal(object, frame + 1, Arrays.copyOfRange(workspace, start, start + frameLengths.get(frame)));
            System.arraycopy(sealed, 0, workspace, start, sealed.length);
            parts.add(ByteSource.wrap(workspace).slice(start, sealed.length));
        }
        return ByteSource.concat(parts);
    }
}
