package io.stowage.volume.io;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.membership.VolumeView;

/** Asks where data is. "Unmapped" tells the client that the range is zeros, so this is locked and ordered as a read. */
final class ClientMapping extends ClientRequest {
    private static final int SPAN_BYTES_MAX = 256 << 20;
    private static final int REPLY_BYTES = 9;

    private final VolumeView volume;
    private final long offset;
    private final BlockDevice.MappingDone done;

    ClientMapping(RequestQueue queue, VolumeView volume, long offset, BlockDevice.MappingDone done) {
        super(queue);
        this.volume = volume;
        this.offset = offset;
        this.done = done;
    }

    @Override
    protected void start(IoPath path) {
        new Querying(path).lock();
    }

    @Override
    protected void abandon(Outcome outcome) {
        done.done(outcome, false, 0);
    }

    private final class Querying extends Attempt {
        Querying(IoPath path) {
            super(path, offset, (int) Math.min(SPAN_BYTES_MAX, volume.sizeBytes() - offset), false);
        }

        @Override
        protected void granted() {
            Link source = path.replicas().reader();
            if (source != null) {
                source.call(Op.MAPPING, Request.HEAD, start, 0, reply -> answered(source, reply));
            }
        }

        private void answered(Link source, Reply reply) {
            ByteBuf payload = reply.payload();
            long runBytes = reply.ok() && payload.readableBytes() == REPLY_BYTES
                    ? payload.getLong(payload.readerIndex() + 1)
                    : 0;
            if (reply.status() == ReplyStatus.CORRUPT) {
                // "Mapped" promises nothing, so it is always a safe answer.
                answer(true, BLOCK_BYTES);
            } else if (runBytes >= BLOCK_BYTES) {
                answer(payload.getBoolean(payload.readerIndex()), blockStart(Math.min(runBytes, blockBytes())));
            } else {
                source.fail("it did not say what is mapped");
                granted();
            }
        }

        private void answer(boolean mapped, long runBytes) {
            finish();
            done.done(Outcome.OK, mapped, start + runBytes - offset);
        }
    }
}
