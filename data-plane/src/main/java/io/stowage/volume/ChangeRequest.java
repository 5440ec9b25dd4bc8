package io.stowage.volume;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import java.time.Duration;
import java.util.function.Consumer;

/** A write, or an unmap of whole blocks. A write that covers part of a block reads and verifies the rest of it first. */
final class ChangeRequest extends ClientRequest {
    private static final Duration FULL_RETRY = Duration.ofMillis(500);
    private static final byte[] NO_BYTES = {};

    private final Op op;
    private final long offset;
    private final int length;
    private final ByteBuf data;
    private final BlockDevice.Done done;

    /** Takes the data. */
    ChangeRequest(Op op, long offset, int length, ByteBuf data, BlockDevice.Done done) {
        this.op = op;
        this.offset = offset;
        this.length = length;
        this.data = data;
        this.done = done;
    }

    @Override
    void start(Incarnation incarnation) {
        new Changing(incarnation).queue();
    }

    @Override
    void abandon(Outcome outcome) {
        data.release();
        done.done(outcome);
    }

    private final class Changing extends Attempt implements ReplicaSet.Sent {
        private byte[] head = NO_BYTES;
        private byte[] tail = NO_BYTES;
        private boolean waitedForSpace;

        Changing(Incarnation incarnation) {
            super(incarnation, offset, length, true);
        }

        @Override
        void granted() {
            if (length == blockBytes() || waitedForSpace) {
                send();
                return;
            }
            int headBytes = (int) (offset - start);
            int tailBytes = (int) (end - offset - length);
            readEdge(
                    start,
                    0,
                    headBytes,
                    before -> readEdge(end - BLOCK_BYTES, BLOCK_BYTES - tailBytes, tailBytes, after -> {
                        head = before;
                        tail = after;
                        send();
                    }));
        }

        private void readEdge(long block, int from, int bytes, Consumer<byte[]> next) {
            if (bytes == 0) {
                next.accept(NO_BYTES);
                return;
            }
            new BlockRead(incarnation, Request.HEAD, block, BLOCK_BYTES, old -> {
                        if (old == null) {
                            end();
                            abandon(Outcome.UNREADABLE);
                        } else {
                            next.accept(ByteBufUtil.getBytes(old, old.readerIndex() + from, bytes));
                        }
                    })
                    .start();
        }

        private void send() {
            ByteBuf blocks = length == blockBytes()
                    ? data.retain()
                    : Unpooled.buffer(blockBytes())
                            .writeBytes(head)
                            .writeBytes(data, data.readerIndex(), length)
                            .writeBytes(tail);
            incarnation.replicas.sendToAll(op, Request.HEAD, start, blockBytes(), blocks, this);
            blocks.release();
        }

        /** While it waits for room no other request may use the range, since the replicas may hold different parts of it. */
        @Override
        public void done(boolean noSpace) {
            incarnation.cleaner.changed();
            if (noSpace != waitedForSpace) {
                waitedForSpace = noSpace;
                incarnation.target.countWaitingForSpace(noSpace ? 1 : -1);
                incarnation.poke();
            }
            if (noSpace) {
                incarnation.scope.schedule(FULL_RETRY, () -> incarnation.locks.claim(this));
                incarnation.locks.pause(this);
                return;
            }
            end();
            data.release();
            incarnation.target.acknowledge(done);
        }
    }
}
