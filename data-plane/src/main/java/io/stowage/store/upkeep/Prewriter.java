package io.stowage.store.upkeep;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.loop.Countdown;
import io.stowage.store.edit.Admission;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.space.Allocator;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import java.util.List;

/**
 * Writes zeros ahead of scattered writes that are flushed one by one. A file's first write to a block changes its host's
 * metadata, which the next flush must write too. This pays for that once in a segment.
 */
public final class Prewriter {
    private final PoolDisk disk;
    private final NodeCache nodes;
    private final Allocator allocator;
    private final Admission admission;
    private final int segmentBlocks;
    private boolean running;

    public Prewriter(PoolDisk disk, NodeCache nodes, Allocator allocator, Admission admission, Geometry geometry) {
        this.disk = disk;
        this.nodes = nodes;
        this.allocator = allocator;
        this.admission = admission;
        segmentBlocks = geometry.pageBlocks();
    }

    /** A commit has just been made for a few new blocks. */
    public void keepAhead() {
        long hostFreeBytes = disk.hostFreeBytes();
        boolean fileWithRoom = hostFreeBytes != Long.MAX_VALUE && hostFreeBytes > 16L * segmentBlocks * BLOCK_BYTES;
        if (!running && fileWithRoom && allocator.scatteredStock() < segmentBlocks / 4) {
            running = true;
            nodes.attempt(this::write, _ -> running = false);
        }
    }

    private void write() throws Blocked {
        List<Run> runs = admission.hasRoomForData(4 * segmentBlocks) ? allocator.beyondStock(segmentBlocks) : List.of();
        int blocks = runs.stream().mapToInt(Run::count).sum();
        admission.lend(blocks);
        Countdown writes = new Countdown(() -> {
            runs.forEach(allocator::restock);
            admission.lend(-blocks);
            running = false;
        });
        for (Run run : runs) {
            // Short runs lie between data, and were mostly written before.
            if (run.count() >= segmentBlocks / 8) {
                Runnable ended = writes.step();
                disk.repair(run.position(), disk.allocateZeros(run.bytes()), () -> {
                    ended.run();
                    admission.wake();
                });
            }
        }
        writes.start();
    }
}
