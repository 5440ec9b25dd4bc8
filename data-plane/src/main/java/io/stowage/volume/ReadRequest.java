package io.stowage.volume;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.Request;
import org.jspecify.annotations.Nullable;

/** A read. Its lock makes it wait until overlapping writes are acknowledged, so it never sees one that may be undone. */
final class ReadRequest extends ClientRequest {
    private final long offset;
    private final int length;
    private final BlockDevice.ReadDone done;

    ReadRequest(long offset, int length, BlockDevice.ReadDone done) {
        this.offset = offset;
        this.length = length;
        this.done = done;
    }

    @Override
    void start(Incarnation incarnation) {
        new Reading(incarnation).queue();
    }

    @Override
    void abandon(Outcome outcome) {
        done.done(outcome, null);
    }

    private final class Reading extends Attempt implements BlockRead.Receiver {
        Reading(Incarnation incarnation) {
            super(incarnation, offset, length, false);
        }

        @Override
        void granted() {
            new BlockRead(incarnation, Request.HEAD, start, blockBytes(), this).start();
        }

        @Override
        public void unreadable(long blockOffset) {
            end();
            done.unreadable(blockOffset);
        }

        @Override
        public void on(@Nullable ByteBuf blocks) {
            end();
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
