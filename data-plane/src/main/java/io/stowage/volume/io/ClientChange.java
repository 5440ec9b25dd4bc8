package io.stowage.volume.io;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.store.tree.Attempt;
import io.stowage.volume.link.ReplicaSet;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * A write, or an unmap of whole blocks. A write that covers part of a block reads and verifies the rest of it first.
 */
public final class ClientChange extends ClientRequest {
    private static final Duration FULL_RETRY = Duration.ofMillis(500);
    private static final byte[] NO_BYTES = {};

    private final Op op;
    private final long offset;
    private final int length;
    private final ByteBuf data;
    private final BlockDevice.Done done;

    /** Takes the data. */
    public ClientChange(RequestQueue queue, Op op, long offset, int length, ByteBuf data, BlockDevice.Done done) {
        super(queue);
        this.op = op;
        this.offset = offset;
        this.length = length;
        this.data = data;
        this.done = done;
    }

    @Override
    protected void start(IoPath path) {
        new Changing(path).lock();
    }

    @Override
    protected void abandon(Outcome outcome) {
        data.release();
        done.done(outcome);
    }

    private final class Changing extends Attempt implements ReplicaSet.Sent {
        private byte[] head = NO_BYTES;
        private byte[] tail = NO_BYTES;
        private boolean waitedForSpace;

        Changing(IoPath path) {
            super(path, offset, length, true);
        }

        @Override
        protected void granted() {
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
            path.layout().read(Request.HEAD, block, BLOCK_BYTES, old -> {
                if (old == null) {
                    finish();
                    abandon(Outcome.UNREADABLE);
                } else {
                    next.accept(ByteBufUtil.getBytes(old, old.readerIndex() + from, bytes));
                }
            });
        }

        private void send() {
            ByteBuf blocks = length == blockBytes()
                    ? data.retain()
                    : Unpooled.buffer(blockBytes())
                            .writeBytes(head)
                            .writeBytes(data, data.readerIndex(), length)
                            .writeBytes(tail);
            path.layout().change(op, start, blockBytes(), blocks, this);
            blocks.release();
        }

        /**
         * If no replica has room, the write pauses and keeps its lock, since each replica may hold a different part of
         * it.
         */
        @Override
        public void done(boolean noSpace) {
            // Each round takes room in the journals, which a pool on a full host cannot get back.
            if (!noSpace || !waitedForSpace) {
                path.cleaner().changed();
            }
            if (noSpace != waitedForSpace) {
                waitedForSpace = noSpace;
                queue.countWaitingForSpace(noSpace ? 1 : -1);
                path.scheduleAdvance().run();
            }
            if (noSpace) {
                path.scope().schedule(FULL_RETRY, () -> path.locks().claim(this));
                path.locks().pause(this);
                return;
            }
            finish();
            data.release();
            path.layout().acknowledge(op, done);
        }
    }
}
