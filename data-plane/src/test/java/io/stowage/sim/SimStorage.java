package io.stowage.sim;

import io.stowage.loop.Loop;
import io.stowage.store.PoolOpener;
import io.stowage.store.PoolSettings;
import io.stowage.store.open.PoolHost;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.CacheSlots;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/** One simulated node's disks and scratch, which outlive its processes, with the real store on top. */
public final class SimStorage {
    private final RandomGenerator random;
    private final PoolSettings settings;
    private final long cacheBytes;
    private final Map<String, SimDisk> disks = new LinkedHashMap<>();
    private final SimScratch scratch = new SimScratch();

    /** @param settings {@link PoolSettings#SMALL} needs a disk of 2 MiB or more, and keeps about 1.4 MiB and an eighth of the rest */
    public SimStorage(RandomGenerator random, PoolSettings settings) {
        this(random, settings, settings.pageBlocks() == PoolSettings.SMALL.pageBlocks() ? 64 << 10 : 16 << 20);
    }

    /** @param cacheBytes for the nodes of all pools of one process */
    public SimStorage(RandomGenerator random, PoolSettings settings, long cacheBytes) {
        this.random = random;
        this.cacheBytes = cacheBytes;
        this.settings = settings;
    }

    /** Puts a blank disk at the path, in place of any other. */
    public SimDisk addDisk(String path, long sizeBytes) {
        SimDisk disk = new SimDisk(sizeBytes, random);
        disks.put(path, disk);
        return disk;
    }

    public SimDisk disk(String path) {
        return disks.get(path);
    }

    public SimScratch scratch() {
        return scratch;
    }

    /** The opener of one process. It makes a missing disk if the request has a size, and searches for none. */
    public PoolOpener opener(Loop loop) {
        return opener(loop, new CacheMemory(newCaches(), loop));
    }

    /** For the loops of one process to share. */
    public CacheSlots newCaches() {
        return new CacheSlots(cacheBytes, ByteBuffer::allocate);
    }

    /** The opener of one of its loops. */
    public PoolOpener opener(Loop loop, CacheMemory cache) {
        PoolHost host = new PoolHost(loop, scratch, random, settings, cache);
        return (request, opened, refused) -> {
            String path = request.path();
            SimDisk disk = disks.containsKey(path) || request.fileSizeBytes() == 0
                    ? disks.get(path)
                    : addDisk(path, request.fileSizeBytes());
            if (disk == null || disk.isOpen()) {
                loop.execute(() -> refused.accept(path + (disk == null ? " does not exist" : " is in use")));
            } else {
                host.open(path, disk.open(loop), request.wipe(), opened, refused);
            }
        };
    }

    /** The process dies. The caller drops its loop's tasks. */
    public void kill() {
        disks.values().forEach(SimDisk::kill);
    }

    /** The node loses power, and boots again. The caller drops its loop's tasks. */
    public void powerCut() {
        disks.values().forEach(SimDisk::powerCut);
        scratch.reboot(random.nextInt(4) == 0);
    }
}
