package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Permits;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.edit.Admission;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Superblocks;
import io.stowage.store.space.FreeSpace;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes in what a pool's disk has grown by. */
public final class Growth {
    private static final Logger LOG = LoggerFactory.getLogger(Growth.class);

    private final PoolDisk disk;
    private final Superblocks superblocks;
    private final FreeSpace free;
    private final Admission admission;
    private final Permits turn = new Permits(1);

    public Growth(PoolDisk disk, Superblocks superblocks, FreeSpace free, Admission admission) {
        this.disk = disk;
        this.superblocks = superblocks;
        this.free = free;
        this.admission = admission;
    }

    /** A file that is smaller than that is extended first. */
    public void grow(long fileBytesMin, Done done) {
        Done ended = status -> {
            done.done(disk.failed() ? StoreStatus.FAILED : status);
            turn.release(1);
        };
        turn.acquire(
                1,
                () -> disk.refresh(fileBytesMin, errno -> {
                    StoreStatus status = errno == 0 ? StoreStatus.OK : StoreStatus.NO_SPACE;
                    long bytes = disk.sizeBytes();
                    if (bytes / BLOCK_BYTES > superblocks.geometry().poolBytes() / BLOCK_BYTES) {
                        writeTail(bytes, grown -> ended.done(grown == StoreStatus.OK ? status : grown));
                    } else {
                        ended.done(status);
                    }
                }));
    }

    /** Clears other formats' signatures from the new end, and then moves the last superblock there. */
    private void writeTail(long bytes, Done done) {
        long end = bytes & -BLOCK_BYTES;
        int length =
                (int) Math.min(Geometry.END_BYTES, end - (superblocks.geometry().poolBytes() & -BLOCK_BYTES));
        ByteBuf tail = disk.allocateZeros(length);
        disk.write(end - length, tail, 0, length, false, errno -> {
            tail.release();
            if (errno != 0) {
                done.done(StoreStatus.NO_SPACE);
                return;
            }
            // A record may name a new place only when the superblocks durably have room for it.
            superblocks.grow(bytes, grown -> {
                if (grown) {
                    LOG.info("{} has grown to {} bytes", disk.name(), bytes);
                    free.grow(superblocks.geometry());
                    admission.wake();
                }
                done.done(grown ? StoreStatus.OK : StoreStatus.NO_SPACE);
            });
        });
    }
}
