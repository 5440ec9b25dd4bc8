package io.stowage.store.io;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.BlockState;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.InspectDone;
import io.stowage.store.StoredReplica.ReadDone;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.tree.Attempt;
import io.stowage.store.tree.Blocked;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.tree.TreeNode;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the requests that read or inspect. The disk reads straight into the buffer that the caller gets. */
public final class Reads {
    private final Calls calls;
    private final PoolDisk disk;
    private final NodeCache nodes;
    private final int pageBlocks;

    public Reads(Calls calls, PoolDisk disk, NodeCache nodes, Geometry geometry) {
        this.calls = calls;
        this.disk = disk;
        this.nodes = nodes;
        pageBlocks = geometry.pageBlocks();
    }

    StoreRequest read(ReplicaState replica, long offset, int length, ReadDone done) {
        return new Read(replica, offset, length, null, done);
    }

    StoreRequest inspect(ReplicaState replica, long offset, int length, InspectDone done) {
        BlockState[] states = new BlockState[length / BLOCK_BYTES];
        return new Read(
                replica,
                offset,
                length,
                states,
                (status, data) -> done.done(status, data, data == null ? List.of() : Arrays.asList(states)));
    }

    private final class Read extends StoreRequest {
        private final ReadDone done;

        /** There for an inspection. */
        private final BlockState @Nullable [] states;

        private ByteBuf data = Unpooled.EMPTY_BUFFER;

        Read(ReplicaState replica, long offset, int length, BlockState @Nullable [] states, ReadDone done) {
            super(Reads.this.calls, replica, offset, length, length);
            this.states = states;
            this.done = done;
        }

        @Override
        void execute() {
            data = disk.allocate(length());
            forEachPage(pageBlocks, (page, first, count, before) -> {
                Part part = new Part(page, first, count, before);
                nodes.attempt(part, states == null ? this::partEnded : this::partFailed);
            });
        }

        @Override
        void answer(StoreStatus result) {
            if (result == StoreStatus.OK) {
                done.done(result, data);
            } else {
                data.release();
                done.done(result, null);
            }
        }

        private final class Part implements Attempt {
            private final long page;
            private final int first;
            private final int before;

            /** What each block should have. One that cannot be read is changed to poisoned. */
            private final int[] checksums;

            private int reading = 1;

            Part(long page, int first, int count, int before) {
                this.page = page;
                this.first = first;
                this.before = before;
                checksums = new int[count];
            }

            @Override
            public void run() throws Blocked {
                TreeNode node = replica.entry.map().tree().nodeAt(0, page);
                if (states != null) {
                    nodes.verifyTouched();
                }
                for (int i = 0; node != null && i < checksums.length; ) {
                    i += readFrom(node.bytes(), i);
                }
                runEnded();
            }

            /** Starts to read the blocks from this one on that are neighbours on the disk, and tells how many. */
            private int readFrom(NodeBytes bytes, int from) {
                if (!bytes.hasData(first + from)) {
                    checksums[from] = bytes.isHole(first + from) ? BlockChecksums.HOLE : BlockChecksums.POISONED;
                    return 1;
                }
                long place = bytes.place(first + from);
                int count = 0;
                do {
                    checksums[from + count] = bytes.checksum(first + from + count);
                    count++;
                } while (from + count < checksums.length
                        && bytes.place(first + from + count) == place + count
                        && bytes.hasData(first + from + count));
                reading++;
                disk.read(place * BLOCK_BYTES, data, (before + from) * BLOCK_BYTES, count * BLOCK_BYTES, bad -> {
                    for (int i = bad.nextSetBit(0); i >= 0; i = bad.nextSetBit(i + 1)) {
                        checksums[from + i] = BlockChecksums.POISONED;
                    }
                    runEnded();
                });
                return count;
            }

            private void runEnded() {
                if (--reading > 0) {
                    return;
                }
                int[] found = null;
                boolean sound = true;
                for (int i = 0; i < checksums.length; i++) {
                    BlockState state = checksums[i] == BlockChecksums.HOLE ? BlockState.HOLE : BlockState.BAD;
                    if (BlockChecksums.isOfData(checksums[i])) {
                        found = found == null ? BlockChecksums.of(data, before, checksums.length) : found;
                        state = found[i] == checksums[i] ? BlockState.GOOD : mismatch(i);
                    }
                    sound &= state == BlockState.GOOD || state == BlockState.HOLE;
                    if (state == BlockState.HOLE || state == BlockState.BAD) {
                        data.setZero((before + i) * BLOCK_BYTES, BLOCK_BYTES);
                    }
                    if (states != null) {
                        states[before + i] = state;
                    }
                }
                partEnded(sound || states != null ? StoreStatus.OK : StoreStatus.CORRUPT);
            }

            private BlockState mismatch(int i) {
                boolean unsure = replica.has(CatalogEntry.CHECKSUMS_UNSURE)
                        && replica.marks.isMarked(offset() + (long) (before + i) * BLOCK_BYTES);
                return unsure ? BlockState.UNSURE : BlockState.BAD;
            }
        }
    }
}
