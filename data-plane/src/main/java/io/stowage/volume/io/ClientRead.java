package io.stowage.volume.io;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.Request;
import io.stowage.store.tree.Attempt;
import org.jspecify.annotations.Nullable;

/**
 * A read. Its lock makes it wait until overlapping writes are acknowledged, so it never sees one that may be undone.
 */
final class ClientRead extends ClientRequest {
    private final long offset;
    private final int length;
    private final BlockDevice.ReadDone done;

    ClientRead(RequestQueue queue, long offset, int length, BlockDevice.ReadDone done) {
        super(queue);
        this.offset = offset;
        this.length = length;
        this.done = done;
    }

    @Override
    protected void start(IoPath path) {
        new Reading(path).lock();
    }

    @Override
    protected void abandon(Outcome outcome) {
        done.done(outcome, null);
    }

    private final class Reading extends Attempt implements BlockReader.Receiver {
        Reading(IoPath path) {
            super(path, offset, length, false);
        }

        @Override
        protected void granted() {
            path.layout().read(Request.HEAD, start, blockBytes(), this);
        }

        @Override
        public void unreadable(long blockOffset) {
            finish();
            done.unreadable(blockOffset);
        }

        @Override
        public void on(@Nullable ByteBuf blocks) {
            finish();
            if (blocks == null) {
                done.done(Outcome.UNREADABLE, null);
            } else if (length == blockBytes()) {
                done.done(Outcome.OK, blocks.retain());
            } else {
                done.done(Outcome.OK, blocks.retainedSlice(blocks.readerIndex() + (int) (offset - start), length));
            }
        }
    }
}
