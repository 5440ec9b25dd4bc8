package io.stowage.volume.io;

import io.stowage.block.BlockDevice;

/** A flush. It takes no lock: what was acknowledged before it is on the replicas already. */
final class ClientFlush extends ClientRequest {
    private final BlockDevice.Done done;

    ClientFlush(RequestQueue queue, BlockDevice.Done done) {
        super(queue);
        this.done = done;
    }

    @Override
    protected void start(IoPath path) {
        // In a later task, since no replica may have anything to flush.
        path.scope()
                .execute(() -> path.replicas().flushChanged(() -> {
                    queue.remove(this);
                    queue.acknowledge(done);
                }));
    }

    @Override
    protected void abandon(BlockDevice.Outcome outcome) {
        done.done(outcome);
    }
}
