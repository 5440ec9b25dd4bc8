package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.disk.Disk;
import io.stowage.store.StoredReplica.Done;
import org.jspecify.annotations.Nullable;

/** A write, an unmap or a poisoning. */
final class ChangeRequest extends StoreRequest {
    enum Kind {
        WRITE,
        UNMAP,
        POISON
    }

    private final Kind kind;
    private final Done done;
    private final boolean durable;
    private ByteBuf data;
    private boolean needsFlush;

    ChangeRequest(ThinReplica replica, long offset, ByteBuf data, boolean durable, Done done) {
        super(replica, offset, data.readableBytes());
        this.kind = Kind.WRITE;
        this.durable = durable;
        this.data = data;
        this.done = done;
    }

    ChangeRequest(ThinReplica replica, Kind kind, long offset, int length, Done done) {
        super(replica, offset, length);
        this.kind = kind;
        this.durable = false;
        this.data = Unpooled.EMPTY_BUFFER;
        this.done = done;
    }

    @Override
    int bufferBytes() {
        return kind == Kind.WRITE ? length : 0;
    }

    @Override
    boolean fills() {
        return kind != Kind.UNMAP;
    }

    @Override
    boolean changes() {
        return true;
    }

    @Override
    void prepare() {
        if (kind == Kind.WRITE && engine.disk.raw.takesAsItIs(data)) {
            data = data.slice();
        } else if (kind == Kind.WRITE) {
            ByteBuf aligned = engine.disk.raw.allocate(length).setBytes(0, data, data.readerIndex(), length);
            data.release();
            data = aligned;
        }
    }

    @Override
    void startPart(int index, int first, int count, int before) {
        Part part = new Part(index, first, count, before);
        if (kind == Kind.WRITE) {
            engine.writeSlots.permits.acquire(1, part);
        } else {
            part.run();
        }
    }

    @Override
    void answer(StoreStatus result) {
        data.release();
        if (result == StoreStatus.OK && needsFlush) {
            replica.awaitDurable(engine.begin(done));
        } else {
            done.done(result);
        }
    }

    private final class Part implements Runnable, Disk.Done {
        private final int index;
        private final int first;
        private final int count;
        private final int before;
        private @Nullable TablePage written;
        private int writeSlot;

        Part(int index, int first, int count, int before) {
            this.index = index;
            this.first = first;
            this.count = count;
            this.before = before;
        }

        @Override
        public void run() {
            if (engine.disk.failed()) {
                end(StoreStatus.FAILED);
                return;
            }
            if (replica.locks.waitIfLocked(index, this)) {
                return;
            }
            int extent = replica.entry.extentAt(index);
            if (extent == IntMap.NONE) {
                changeHole();
            } else if (kind == Kind.UNMAP && count == engine.geometry.extentBlocks()) {
                release(extent);
            } else {
                TablePage page = engine.cache.get(extent, this);
                if (page != null) {
                    change(page);
                }
            }
        }

        private void changeHole() {
            if (kind == Kind.UNMAP) {
                end(StoreStatus.OK);
            } else if (engine.cache.makeRoom(this)) {
                int extent = allocate();
                if (extent != IntMap.NONE) {
                    engine.cache.mapFresh(replica.entry, index, extent, new int[engine.geometry.extentBlocks()]);
                    run();
                }
            }
        }

        private void change(TablePage page) {
            if (kind == Kind.UNMAP
                    && page.writesInFlight == 0
                    && page.areHoles(0, first)
                    && page.areHoles(first + count, engine.geometry.extentBlocks())) {
                release(page.extent);
            } else if (kind == Kind.UNMAP && page.areHoles(first, first + count)) {
                end(StoreStatus.OK);
            } else if (engine.extents.isShared(page.extent)) {
                int copy = allocate();
                if (copy != IntMap.NONE) {
                    new ExtentCopy(replica, index, page, copy, this).start();
                }
            } else if (kind == Kind.WRITE) {
                write(page);
            } else {
                engine.cache.beginChange(page, replica.entry, index);
                for (int block = first; block < first + count; block++) {
                    page.setEntry(block, kind == Kind.UNMAP ? BlockSums.HOLE : BlockSums.POISONED);
                }
                engine.cache.stateChanged(page);
                end(StoreStatus.OK);
            }
        }

        /** Without a free extent, the part has ended or waits. */
        private int allocate() {
            int extent = engine.extents.allocate(kind == Kind.UNMAP);
            if (extent == IntMap.NONE) {
                lackRoom();
            }
            return extent;
        }

        private void lackRoom() {
            if (!engine.extents.awaitRoom(this)) {
                end(StoreStatus.NO_SPACE);
            }
        }

        /** The scratch has no way to say this, so the answer waits for the log. */
        private void release(int extent) {
            if (engine.extents.isShared(extent) && !engine.catalog.hasRoomForChange()) {
                lackRoom();
                return;
            }
            replica.locks.lock(index);
            engine.catalog.map(replica.entry, index, IntMap.NONE);
            Records.release(engine.commits.records(), replica.entry, index);
            engine.extents.releaseAfterCommit(extent);
            engine.commits.commit(status -> {
                replica.locks.unlock(index);
                partEnded(status);
            });
        }

        private void write(TablePage page) {
            written = page;
            page.writesInFlight++;
            engine.cache.beginChange(page, replica.entry, index);
            writeSlot = engine.writeSlots.begin(page.extent, first, count, data.nioBuffer(), before);
            long position = engine.geometry.dataPosition(page.extent, first);
            // An overwrite of blocks that the disk knows to be written needs no metadata to be durable.
            if (durable
                    && engine.disk.takesDurableWrite()
                    && engine.commits.hasEnded(page.statesCommit)
                    && page.areWritten(first, first + count)) {
                engine.disk.writeDurably(position, data, before * BLOCK_BYTES, count * BLOCK_BYTES, this);
            } else {
                needsFlush = durable;
                engine.disk.raw.write(position, data, before * BLOCK_BYTES, count * BLOCK_BYTES, this);
            }
        }

        @Override
        public void done(int errno) {
            TablePage page = requireNonNull(written);
            engine.disk.writeEnded(errno);
            // A write that failed keeps its slot, for the next opening to find out what has landed.
            if (errno == 0) {
                engine.writeSlots.end(writeSlot, page);
                page.writesInFlight--;
            }
            end(errno == 0 ? StoreStatus.OK : StoreStatus.FAILED);
            engine.cache.wakeStarved();
        }

        private void end(StoreStatus status) {
            replica.changedBeforeCommit = engine.commits.nextNumber();
            if (kind == Kind.WRITE) {
                engine.writeSlots.permits.release(1);
            }
            partEnded(status);
        }
    }
}
