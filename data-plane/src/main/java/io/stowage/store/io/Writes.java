package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.disk.Disk;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.PageWrite;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeCache;
import org.jspecify.annotations.Nullable;

/** Makes the requests that write. */
public final class Writes {
    private static final int NO_SLOT = -1;

    private final Calls calls;
    private final PoolDisk disk;
    private final NodeCache nodes;
    private final Journal journal;
    private final PageEditor pages;
    private final WritePlanner planner;
    private final WriteSlots slots;
    private final Admission admission;
    private final int pageBlocks;

    public Writes(
            Calls calls,
            PoolDisk disk,
            NodeCache nodes,
            Journal journal,
            PageEditor pages,
            WritePlanner planner,
            WriteSlots slots,
            Admission admission,
            Geometry geometry) {
        this.calls = calls;
        this.disk = disk;
        this.nodes = nodes;
        this.journal = journal;
        this.pages = pages;
        this.planner = planner;
        this.slots = slots;
        this.admission = admission;
        pageBlocks = geometry.pageBlocks();
    }

    /** @param streakBytes of this write, and of those right before it that it continues */
    StoreRequest write(
            ReplicaState replica,
            long offset,
            ByteBuf data,
            @Nullable CarriedChecksums carried,
            boolean durable,
            long streakBytes,
            Done done) {
        return new Write(
                replica,
                offset,
                data,
                carried,
                durable,
                streakBytes / BLOCK_BYTES >= Math.max(4, pageBlocks / 16),
                done);
    }

    private final class Write extends StoreRequest {
        private final @Nullable CarriedChecksums carried;
        private final boolean durable;
        private final boolean inOrder;
        private final Done done;
        private ByteBuf data;
        private boolean needsFlush;

        Write(
                ReplicaState replica,
                long offset,
                ByteBuf data,
                @Nullable CarriedChecksums carried,
                boolean durable,
                boolean inOrder,
                Done done) {
            super(Writes.this.calls, replica, offset, data.readableBytes(), data.readableBytes());
            this.data = data;
            this.carried = carried;
            this.durable = durable;
            this.inOrder = inOrder;
            this.done = done;
        }

        @Override
        public boolean changes() {
            return true;
        }

        @Override
        public boolean fills() {
            return true;
        }

        @Override
        void execute() {
            data = disk.aligned(data);
            forEachPage(pageBlocks, (page, first, count, before) -> {
                int[] checksums =
                        carried == null ? BlockChecksums.of(data, before, count) : carried.copyOf(before, count);
                Part part = new Part(page, first, checksums, before);
                slots.permits().acquire(1, () -> nodes.attempt(part::start, part));
            });
        }

        @Override
        void answer(StoreStatus result) {
            data.release();
            if (result == StoreStatus.OK && needsFlush) {
                journal.await(replica.changedBeforeCommit(), calls.begin(done));
            } else {
                done.done(result);
            }
        }

        private final class Part implements Disk.Done, Done {
            private final long page;
            private final int first;
            private final int[] checksums;
            private final int before;
            private @Nullable PageWrite plan;
            private int slot = NO_SLOT;
            private int writing;
            private boolean landed = true;

            Part(long page, int first, int[] checksums, int before) {
                this.page = page;
                this.first = first;
                this.checksums = checksums;
                this.before = before;
            }

            void start() throws Blocked {
                PageWrite write = planner.plan(replica.entry, page, first, checksums, inOrder);
                plan = write;
                if (write.moved().cardinality() < checksums.length) {
                    slot = slots.begin(replica.entry, write);
                }
                // An overwrite of blocks whose places are durable needs no metadata to be durable itself.
                boolean needsNoRecord = durable
                        && write.moved().isEmpty()
                        && journal.hasEnded(
                                requireNonNull(replica.entry.map().tree().nodeAt(0, page))
                                        .mappedInCommit());
                write.forEachRun((block, run) -> {
                    boolean byItself = needsNoRecord && run.count() == checksums.length && disk.takesDurableWrite();
                    needsFlush |= durable && !byItself;
                    writing++;
                    disk.write(
                            run.position(), data, (before + block - first) * BLOCK_BYTES, run.bytes(), byItself, this);
                });
            }

            @Override
            public void done(int errno) {
                landed &= errno == 0;
                if (--writing > 0) {
                    return;
                }
                if (landed) {
                    nodes.attempt(this::record, this);
                } else if (slot == NO_SLOT || disk.failed()) {
                    done(StoreStatus.NO_SPACE);
                } else {
                    slots.settle(slot, () -> done(StoreStatus.NO_SPACE));
                }
            }

            private void record() throws Blocked {
                PageWrite write = requireNonNull(plan);
                pages.written(replica.entry, write, data, before);
                planner.taken(write);
                end(StoreStatus.OK);
            }

            /** The part has failed. */
            @Override
            public void done(StoreStatus status) {
                if (plan != null && !plan.moved().isEmpty()) {
                    planner.abandon(plan);
                    calls.answer(admission::wake);
                }
                end(status);
            }

            private void end(StoreStatus status) {
                if (slot != NO_SLOT) {
                    slots.end(slot);
                }
                replica.changedBefore(journal.nextCommit());
                slots.permits().release(1);
                partFailed(status);
            }
        }
    }
}
