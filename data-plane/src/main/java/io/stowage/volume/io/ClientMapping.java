package io.stowage.volume.io;

import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.store.tree.Attempt;
import io.stowage.volume.membership.VolumeView;

/** Asks where data is. "Unmapped" tells the client that the range is zeros, so this is locked and ordered as a read. */
final class ClientMapping extends ClientRequest {
    private static final int SPAN_BYTES_MAX = 256 << 20;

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
            path.layout().mapping(start, end, this::answer);
        }

        private void answer(boolean mapped, long runBytes) {
            finish();
            done.done(Outcome.OK, mapped, start + runBytes - offset);
        }
    }
}
