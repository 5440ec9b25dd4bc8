package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.replica.Op;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Changes to single blocks, which are sent as few requests. */
final class BlockChanges {
    interface Sender {
        /** Takes the data. */
        void send(Op op, long offset, int length, ByteBuf data);
    }

    private final Sender sender;
    private final List<ByteBuffer> run = new ArrayList<>();
    private Op op = Op.WRITE;
    private long nextBlock;

    BlockChanges(Sender sender) {
        this.sender = sender;
    }

    /** Blocks must ascend, and all of them together fit one write. Only a write uses the bytes. */
    void add(Op change, long block, ByteBuffer bytes) {
        if (change != op || block != nextBlock) {
            send();
        }
        op = change;
        nextBlock = block + 1;
        run.add(bytes);
    }

    /** Sends what is left. */
    void send() {
        if (run.isEmpty()) {
            return;
        }
        int length = run.size() * BLOCK_BYTES;
        ByteBuf data = op == Op.WRITE ? AlignedBuffers.allocate(length) : Unpooled.EMPTY_BUFFER;
        for (int block = 0; op == Op.WRITE && block < run.size(); block++) {
            data.setBytes(block * BLOCK_BYTES, run.get(block).duplicate());
        }
        run.clear();
        sender.send(op, nextBlock * BLOCK_BYTES - length, length, data);
    }
}
