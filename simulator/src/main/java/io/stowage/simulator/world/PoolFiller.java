package io.stowage.simulator.world;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.Unpooled;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Arrays;
import java.util.UUID;

/** Fills a machine's pool, with a replica that the oracle hides from the agent. */
public final class PoolFiller {
    /** A larger disk might not be filled. */
    public static final int DISK_BYTES_MAX = 16 << 20;

    private static final int BLOCK_BYTES = 4096;
    private static final int WRITE_BYTES_MAX = 1 << 20;
    private static final UUID ID = new UUID(0, 1);

    private final Machine machine;
    private boolean wanted;
    private boolean busy;

    PoolFiller(Machine machine) {
        this.machine = machine;
    }

    public void set(boolean full) {
        wanted = full;
        if (machine.running()) {
            machine.agent().loopOf(machine).execute(this::adjust);
        }
    }

    public void poolOpened() {
        busy = false;
        set(wanted);
    }

    private void adjust() {
        OpenPool open = machine.pool();
        if (busy || open == null || wanted == (open.real.replica(ID) != null)) {
            return;
        }
        busy = true;
        Pool pool = open.real;
        StoredReplica.Done done = status -> {
            busy = false;
            if (status != StoreStatus.FAILED) {
                adjust();
            }
        };
        if (!wanted) {
            pool.deleteReplica(ID, done);
            return;
        }
        pool.createReplica(ID, ID, DISK_BYTES_MAX, new byte[0], status -> {
            if (status == StoreStatus.OK) {
                fill(requireNonNull(pool.replica(ID)), 0, WRITE_BYTES_MAX, done);
            } else {
                // Trying again at once would find no more room.
                busy = false;
            }
        });
    }

    /** Writes ever less at a time, until not one block fits. */
    private void fill(StoredReplica replica, long offset, int length, StoredReplica.Done done) {
        if (!wanted || length < BLOCK_BYTES || offset + length > DISK_BYTES_MAX) {
            done.done(StoreStatus.OK);
            return;
        }
        byte[] ones = new byte[length];
        Arrays.fill(ones, (byte) 1);
        replica.write(offset, Unpooled.wrappedBuffer(ones), status -> {
            switch (status) {
                case OK -> fill(replica, offset + length, length, done);
                case NO_SPACE -> fill(replica, offset, length / 4, done);
                default -> done.done(status);
            }
        });
    }
}
