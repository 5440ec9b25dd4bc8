package io.stowage.store.format;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Permits;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** An open pool's superblock, whose changes take turns. */
public final class Superblocks {
    private final PoolDisk disk;
    private final Permits turn = new Permits(1);
    private Superblock current;

    public Superblocks(PoolDisk disk, Superblock current) {
        this.disk = disk;
        this.current = current;
    }

    /** What both copies durably say. */
    public Superblock current() {
        return current;
    }

    public Geometry geometry() {
        return current.geometry();
    }

    /** Goes on when both copies are flushed, or the disk has failed. */
    public void update(UnaryOperator<Superblock> change, Runnable then) {
        turn.acquire(1, () -> {
            Superblock next = change.apply(current);
            RootSector.writeBoth(disk, next, () -> {
                if (!disk.failed()) {
                    current = next;
                }
                then.run();
                turn.release(1);
            });
        });
    }

    /**
     * Writes the copy at the new end first, and tells whether the pool has grown. That takes a turn too: a copy there
     * that missed a checkpoint would be believed if the first were lost, though it names places that are reused.
     */
    public void grow(long poolBytes, Consumer<Boolean> then) {
        turn.acquire(1, () -> {
            Superblock next = current.with(current.geometry().withPoolBytes(poolBytes));
            Consumer<Boolean> end = written -> {
                boolean grown = written && !disk.failed();
                current = grown ? next : current;
                then.accept(grown);
                turn.release(1);
            };
            Runnable writeFirst = () -> RootSector.write(disk, next, 0, BLOCK_BYTES, () -> end.accept(true));
            ByteBuf last = disk.allocateZeros(BLOCK_BYTES);
            RootSector.encode(next, last);
            disk.write(RootSector.position(1, poolBytes), last, 0, BLOCK_BYTES, false, errno -> {
                last.release();
                if (errno == 0) {
                    disk.flushIfWritten(writeFirst);
                } else {
                    end.accept(false);
                }
            });
        });
    }
}
