package io.stowage.volume.io;

import io.stowage.block.BlockDevice;
import io.stowage.replica.Op;

/** Asks every replica whether it still takes this target's requests. One that does not answer must be dropped first. */
public final class ClientConfirmation extends ClientRequest {
    private final BlockDevice.Done done;

    public ClientConfirmation(RequestQueue queue, BlockDevice.Done done) {
        super(queue);
        this.done = done;
    }

    @Override
    protected void start(IoPath path) {
        path.replicas().sendToAll(Op.PING, () -> {
            queue.remove(this);
            done.done(BlockDevice.Outcome.OK);
        });
    }

    @Override
    protected void abandon(BlockDevice.Outcome outcome) {
        done.done(outcome);
    }
}
