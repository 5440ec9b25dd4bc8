package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.store.StoredReplica.MappingDone;

/** Finds a run of holes up to the next extent, or a run of either kind within one extent. */
final class MappingRequest extends StoreRequest {
    private final MappingDone done;
    private boolean mapped;
    private long end;

    MappingRequest(ThinReplica replica, long offset, MappingDone done) {
        super(replica, offset, BLOCK_BYTES);
        this.done = done;
        end = offset;
    }

    @Override
    int bufferBytes() {
        return 0;
    }

    @Override
    boolean fills() {
        return false;
    }

    @Override
    boolean changes() {
        return false;
    }

    @Override
    void prepare() {
        // It needs no buffer.
    }

    @Override
    void startPart(int index, int first, int count, int before) {
        if (engine.disk.failed()) {
            partEnded(StoreStatus.FAILED);
            return;
        }
        long extentBytes = engine.geometry.extentBytes();
        int extent = replica.entry.extentAt(index);
        if (extent == IntMap.NONE) {
            long next = replica.entry.nextIndex(index);
            end = next < 0 ? Long.MAX_VALUE : next * extentBytes;
        } else {
            TablePage page = engine.cache.get(extent, () -> startPart(index, first, count, before));
            if (page == null) {
                return;
            }
            mapped = page.entry(first) != BlockSums.HOLE;
            int block = first;
            while (block < engine.geometry.extentBlocks() && (page.entry(block) != BlockSums.HOLE) == mapped) {
                block++;
            }
            end = index * extentBytes + (long) block * BLOCK_BYTES;
        }
        partEnded(StoreStatus.OK);
    }

    @Override
    void answer(StoreStatus result) {
        done.done(result, mapped, Math.min(end, replica.sizeBytes()) - offset);
    }
}
