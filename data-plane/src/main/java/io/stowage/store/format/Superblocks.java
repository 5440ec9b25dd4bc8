package io.stowage.store.format;

import io.stowage.loop.Permits;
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
}
