package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.store.BlockState;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;

/**
 * A replica's view of a range: a state byte for each block, and then for each block its data or its digest. Borrows its
 * bytes.
 *
 * <p>The digest is the first half of a SHA-256. The stored CRC32C would not do: all blocks that end in their own CRC32C
 * have the same one, so they would compare as equal.
 */
public final class BlockSurvey {
    private static final int DIGEST_BYTES = 16;
    /** A state's code on the wire is its index in this list. */
    private static final List<BlockState> STATES =
            List.of(BlockState.HOLE, BlockState.GOOD, BlockState.UNSURE, BlockState.BAD);

    private final ByteBuf bytes;
    private final int blocks;
    private final int itemBytes;

    private BlockSurvey(ByteBuf bytes, int blocks, int itemBytes) throws MalformedFrameException {
        this.bytes = bytes;
        this.blocks = blocks;
        this.itemBytes = itemBytes;
        if (bytes.readableBytes() != blocks * (1 + itemBytes)) {
            throw new MalformedFrameException("a survey of " + blocks + " blocks has the wrong length");
        }
        for (int block = 0; block < blocks; block++) {
            if (code(block) >= STATES.size()) {
                throw new MalformedFrameException("unknown block state " + code(block));
            }
        }
    }

    public static BlockSurvey ofData(ByteBuf payload, int blocks) throws MalformedFrameException {
        return new BlockSurvey(payload, blocks, BLOCK_BYTES);
    }

    /** Copies the payload, so that the survey can be kept. */
    public static BlockSurvey ofDigests(ByteBuf payload, int blocks) throws MalformedFrameException {
        return new BlockSurvey(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(payload)), blocks, DIGEST_BYTES);
    }

    /** Counts the bad blocks in an encoded survey without validating it, for metrics. Borrows the payload. */
    public static int countBad(ByteBuf payload, int blocks) {
        int badCode = STATES.indexOf(BlockState.BAD);
        int count = 0;
        for (int block = 0; block < Math.min(blocks, payload.readableBytes()); block++) {
            count += payload.getByte(payload.readerIndex() + block) == badCode ? 1 : 0;
        }
        return count;
    }

    public BlockState state(int block) {
        return STATES.get(code(block));
    }

    /** Whether the block is a hole or matches its checksum. */
    public boolean sound(int block) {
        return state(block) == BlockState.HOLE || state(block) == BlockState.GOOD;
    }

    public boolean sameBlock(BlockSurvey other, int block) {
        return code(block) == other.code(block)
                && ByteBufUtil.equals(bytes, itemAt(block), other.bytes, other.itemAt(block), itemBytes);
    }

    /** A view of the data of a run of blocks, which lives as long as the payload. */
    public ByteBuf data(int firstBlock, int count) {
        return bytes.slice(itemAt(firstBlock), count * itemBytes);
    }

    private int code(int block) {
        return bytes.getUnsignedByte(bytes.readerIndex() + block);
    }

    private int itemAt(int block) {
        return bytes.readerIndex() + blocks + block * itemBytes;
    }

    /** Takes the data. */
    static ByteBuf encodeData(List<BlockState> states, ByteBuf data) {
        return Unpooled.wrappedBuffer(encodeStates(states, 0), data);
    }

    /** Takes the data. */
    static ByteBuf encodeDigests(List<BlockState> states, ByteBuf data) {
        ByteBuf payload = encodeStates(states, states.size() * DIGEST_BYTES);
        MessageDigest digest = sha256();
        for (int block = 0; block < states.size(); block++) {
            if (states.get(block) == BlockState.GOOD) {
                digest.update(data.nioBuffer(data.readerIndex() + block * BLOCK_BYTES, BLOCK_BYTES));
                payload.writeBytes(digest.digest(), 0, DIGEST_BYTES);
            } else {
                payload.writeZero(DIGEST_BYTES);
            }
        }
        data.release();
        return payload;
    }

    private static ByteBuf encodeStates(List<BlockState> states, int roomBytes) {
        ByteBuf payload = Unpooled.buffer(states.size() + roomBytes);
        states.forEach(state -> payload.writeByte(STATES.indexOf(state)));
        return payload;
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }
}
