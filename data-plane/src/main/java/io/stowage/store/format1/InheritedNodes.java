package io.stowage.store.format1;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Loop;
import io.stowage.store.StoredReplica;
import io.stowage.store.edit.InheritedTables;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Inheritance;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Run;
import io.stowage.store.format.Superblock;
import io.stowage.store.tree.NodeBytes;
import io.stowage.store.tree.NodeKind;
import io.stowage.store.tree.NodeSource;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Works out an upgraded pool's inherited pages from the extents' tables, and its index nodes from the run table. */
public final class InheritedNodes implements NodeSource, InheritedTables {
    private static final int READS_AT_ONCE = 16;

    private record ExtentRun(int extent, int tag) {}

    private final PoolDisk disk;
    private final Loop loop;
    private final MirroredBlocks blocks;
    private final Geometry geometry;
    private final Inheritance inheritance;
    private final ExtentLayout layout;
    private final ExtentTables tables;
    private final int pagesPerExtent;
    private final int fanoutBits;
    private long[] runKeys = {};

    public InheritedNodes(PoolDisk disk, Loop loop, MirroredBlocks blocks, Superblock root) {
        this.disk = disk;
        this.loop = loop;
        this.blocks = blocks;
        geometry = root.geometry();
        inheritance = requireNonNull(geometry.inheritance());
        layout = inheritance.extents();
        tables = new ExtentTables(disk, layout, root.poolId());
        pagesPerExtent = layout.extentBlocks() / geometry.pageBlocks();
        fanoutBits = Integer.numberOfTrailingZeros(geometry.fanout());
    }

    /** The first key of each block of the run table. */
    public long[] runKeys() {
        return runKeys;
    }

    public void runKeys(long[] keys) {
        runKeys = Arrays.copyOf(keys, Math.min(keys.length, inheritance.runBlocks()));
    }

    @Override
    public int pagesPerBlock() {
        return layout.entriesPerTableBlock() / geometry.pageBlocks();
    }

    @Override
    public List<Run> freedWith(NodeRef node) {
        return (InheritedKeys.pageOf(node) + 1) % pagesPerBlock() == 0 ? tablesOf(node) : List.of();
    }

    @Override
    public List<Run> tablesOf(NodeRef node) {
        long page = InheritedKeys.pageOf(node);
        if (!isPossible(node, NodeKind.PAGE)) {
            return List.of();
        }
        int extent = (int) (page / pagesPerExtent);
        long block = page % pagesPerExtent / pagesPerBlock();
        return List.of(
                new Run(layout.tablePlace(0, extent) + block, 1), new Run(layout.tablePlace(1, extent) + block, 1));
    }

    @Override
    public boolean isPossible(NodeRef ref, NodeKind kind) {
        return switch (kind) {
            case PAGE -> InheritedKeys.isPage(ref) && InheritedKeys.pageOf(ref) / pagesPerExtent < layout.extentCount();
            case INDEX -> {
                int spanBits = InheritedKeys.levelOf(ref) * fanoutBits;
                yield InheritedKeys.isIndex(ref)
                        && spanBits <= 35
                        && InheritedKeys.positionOf(ref) << spanBits < geometry.pagesIn(StoredReplica.SIZE_BYTES_MAX);
            }
            case BITMAP -> false;
        };
    }

    @Override
    public void read(
            NodeRef ref,
            NodeKind kind,
            boolean bothCopies,
            NodeBytes bytes,
            Consumer<MirroredBlocks.@Nullable Missing> then) {
        if (kind == NodeKind.PAGE) {
            readPage(ref, bytes, then);
        } else if (InheritedKeys.levelOf(ref) == 1) {
            readLowestIndex(ref, bytes, then);
        } else {
            readUpperIndex(ref, bytes, then);
        }
    }

    private void readPage(NodeRef ref, NodeBytes bytes, Consumer<MirroredBlocks.@Nullable Missing> then) {
        int extent = (int) (InheritedKeys.pageOf(ref) / pagesPerExtent);
        int first = (int) (InheritedKeys.pageOf(ref) % pagesPerExtent) * geometry.pageBlocks();
        tables.read(extent, ref.stamp(), first / layout.entriesPerTableBlock(), checksums -> {
            for (int block = 0; checksums != null && block < geometry.pageBlocks(); block++) {
                bytes.setEntry(
                        block, layout.dataPlace(extent) + first + block, checksums[(first + block) % checksums.length]);
            }
            then.accept(checksums == null ? MirroredBlocks.Missing.UNREADABLE : null);
        });
    }

    private void readLowestIndex(NodeRef ref, NodeBytes bytes, Consumer<MirroredBlocks.@Nullable Missing> then) {
        long firstPage = InheritedKeys.positionOf(ref) << fanoutBits;
        int rank = InheritedKeys.memberOf(ref) - InheritedKeys.familyOf(ref);
        long from = firstKey(ref, firstPage);
        long to = endKey(ref, firstPage + geometry.fanout());
        TreeMap<Long, ExtentRun> runs = new TreeMap<>();
        readRuns(IntStream.rangeClosed(blockOf(from), blockOf(to - 1)), runs, then, () -> {
            for (int slot = 0; slot < geometry.fanout(); slot++) {
                long column = firstKey(ref, firstPage + slot);
                Map.Entry<Long, ExtentRun> run = runs.floorEntry(column + rank);
                if (run != null && run.getKey() >= column && run.getValue().extent >= 0) {
                    long page = (long) run.getValue().extent * pagesPerExtent + (firstPage + slot) % pagesPerExtent;
                    bytes.setChild(slot, InheritedKeys.page(page, run.getValue().tag), 0);
                }
            }
        });
    }

    /** A child is there if any member of the family has an extent under it. */
    private void readUpperIndex(NodeRef ref, NodeBytes bytes, Consumer<MirroredBlocks.@Nullable Missing> then) {
        int level = InheritedKeys.levelOf(ref) - 1;
        long firstChild = InheritedKeys.positionOf(ref) << fanoutBits;
        int children = (int) Math.min(
                geometry.fanout(),
                Math.ceilDiv(geometry.pagesIn(StoredReplica.SIZE_BYTES_MAX), 1L << (level * fanoutBits)) - firstChild);
        long[] from = new long[children];
        long[] to = new long[children];
        Arrays.setAll(from, slot -> firstKey(ref, (firstChild + slot) << (level * fanoutBits)));
        Arrays.setAll(to, slot -> endKey(ref, (firstChild + slot + 1) << (level * fanoutBits)));
        // A child whose runs would lie in several blocks has the first run of one of them.
        IntPredicate inOneBlock = slot -> blockOf(from[slot]) == blockOf(to[slot] - 1);
        TreeMap<Long, ExtentRun> runs = new TreeMap<>();
        IntStream wanted = IntStream.range(0, children).filter(inOneBlock).map(slot -> blockOf(from[slot]));
        readRuns(wanted.distinct(), runs, then, () -> {
            for (int slot = 0; slot < children; slot++) {
                if (!inOneBlock.test(slot) || !runs.subMap(from[slot], to[slot]).isEmpty()) {
                    NodeRef child = InheritedKeys.index(
                            InheritedKeys.familyOf(ref), InheritedKeys.memberOf(ref), level, firstChild + slot);
                    bytes.setChild(slot, child, 0);
                }
            }
        });
    }

    private long firstKey(NodeRef ref, long page) {
        return InheritedKeys.run(InheritedKeys.familyOf(ref), page / pagesPerExtent, 0);
    }

    private long endKey(NodeRef ref, long endPage) {
        return InheritedKeys.run(InheritedKeys.familyOf(ref), Math.ceilDiv(endPage, pagesPerExtent), 0);
    }

    /** The block of the run table where that key would be, or -1 if it comes before all. */
    private int blockOf(long key) {
        int found = Arrays.binarySearch(runKeys, key);
        return found >= 0 ? found : -found - 2;
    }

    /** Reads those blocks into the map. Runs {@code fill} before it answers, if all were found. */
    private void readRuns(
            IntStream wanted,
            Map<Long, ExtentRun> runs,
            Consumer<MirroredBlocks.@Nullable Missing> then,
            Runnable fill) {
        Set<MirroredBlocks.Missing> missing = new HashSet<>();
        Iterator<Consumer<Runnable>> reads = wanted.filter(block -> block >= 0)
                .<Consumer<Runnable>>mapToObj(block -> ended -> {
                    blocks.readBoth(InheritedKeys.runBlock(inheritance, block), result -> {
                        switch (result) {
                            case MirroredBlocks.Found(ByteBuf payload) -> decode(payload, runs);
                            case MirroredBlocks.Missing reason -> missing.add(reason);
                        }
                        ended.run();
                    });
                })
                .iterator();
        disk.inLanes(
                READS_AT_ONCE,
                reads,
                () -> loop.execute(() -> {
                    if (disk.failed() || missing.contains(MirroredBlocks.Missing.UNREADABLE)) {
                        then.accept(MirroredBlocks.Missing.UNREADABLE);
                    } else if (missing.isEmpty()) {
                        fill.run();
                        then.accept(null);
                    } else {
                        then.accept(MirroredBlocks.Missing.DAMAGED);
                    }
                }));
    }

    private void decode(ByteBuf payload, Map<Long, ExtentRun> runs) {
        for (int count = Math.min(payload.readInt(), InheritedKeys.RUNS_PER_BLOCK); count > 0; count--) {
            runs.put(
                    payload.readLong(),
                    new ExtentRun(Math.min(payload.readInt(), layout.extentCount()), payload.readInt()));
        }
    }
}
