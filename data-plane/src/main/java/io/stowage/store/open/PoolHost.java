package io.stowage.store.open;

import io.stowage.disk.Disk;
import io.stowage.disk.ScratchSpace;
import io.stowage.loop.Loop;
import io.stowage.store.Pool;
import io.stowage.store.PoolSettings;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.tree.CacheMemory;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** All that the store uses of its node besides a disk. Given the same of each, it does the same. */
public record PoolHost(
        Loop loop, ScratchSpace scratch, RandomGenerator random, PoolSettings settings, CacheMemory memory) {
    /**
     * Opens the pool on the disk, or makes one on a blank disk. Takes the disk.
     *
     * @param name what messages call the disk
     */
    public void open(String name, Disk disk, boolean wipe, Consumer<Pool> opened, Consumer<String> refused) {
        new PoolLoader(this, new PoolDisk(name, disk, loop), opened, refused).start(wipe);
    }
}
