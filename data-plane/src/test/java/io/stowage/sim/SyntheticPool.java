package io.stowage.sim;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.disk.Disk;
import io.stowage.loop.Loop;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Run;
import io.stowage.store.format.Superblock;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.CheckpointBlocks;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.open.LeftScratch;
import io.stowage.store.open.PoolContents;
import io.stowage.store.open.PoolReader;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.NodeBytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Makes a pool of any size 80% full, with a few MiB of writes. The space map's index and the checkpoint have their
 * full size: the lowest four fifths of the disk are used, which is the longest search for a free place, and the
 * checkpoint has three quarters of the runs that may wait to be folded. Forty volumes with a dozen snapshots each, and
 * one with 250, account for that space. All their maps lead to one page of holes, so the offline check would object.
 */
public final class SyntheticPool {
    public static final int REPLICAS = 40 * 13 + 251;

    private static final int VOLUMES = 41;

    private final SplittableRandom random = new SplittableRandom();
    private final Geometry geometry;
    private final int usedChunks;
    private final long firstNode;
    private final List<MirroredBlocks.Block> nodes = new ArrayList<>();
    private final ByteBuf records = Unpooled.buffer();
    private long nextPlace;

    private SyntheticPool(Geometry geometry) {
        this.geometry = geometry;
        usedChunks = geometry.chunkCount() / 5 * 4;
        firstNode = (long) usedChunks * geometry.chunkBlocks();
        nextPlace = firstNode;
    }

    /** Takes the disk of a pool that is not open, and closes it. The pool's replicas stay, and must all be blank. */
    public static void fill(Disk raw, Loop loop, Runnable then) {
        PoolDisk disk = new PoolDisk("synthetic", raw, loop);
        CacheMemory cache = new CacheMemory(0, ByteBuffer::allocate);
        new PoolReader(disk, loop, cache, _ -> LeftScratch.NONE, _ -> {}, refusal -> {
                    throw new AssertionError(refusal);
                })
                .read(pool -> new SyntheticPool(pool.root().geometry()).write(disk, pool, then));
    }

    private void write(PoolDisk disk, PoolContents old, Runnable then) {
        addReplicas();
        int serial = REPLICAS;
        for (CatalogEntry entry : old.catalog().entries()) {
            new CatalogChange.Create(serial, entry.id(), entry.volumeId(), entry.sizeBytes(), serial).write(records);
            new CatalogChange.Label(serial++, entry.label()).write(records);
        }
        addSpaceMap();
        List<NodeRef> chain = Stream.generate(this::nextRef)
                .limit(CheckpointBlocks.countFor(records))
                .toList();
        nodes.addAll(CheckpointBlocks.of(records, chain));
        Superblock root = Superblock.first(
                old.root().poolId(), geometry, old.root().sequence() + 1, chain.getFirst(), random.nextLong());
        new MirroredBlocks(disk, root.poolId())
                .write(nodes, () -> RootSector.writeBoth(disk, root, () -> disk.stop(() -> disk.close(then))));
    }

    private void addReplicas() {
        long pages = firstNode / geometry.pageBlocks() / VOLUMES;
        NodeRef root = node(_ -> {});
        int height = 0;
        for (long span = 1; span < pages; span *= geometry.fanout(), height++) {
            root = index(Collections.nCopies(geometry.fanout(), root), 0);
        }
        int number = 0;
        for (int volume = 0; volume < VOLUMES; volume++) {
            UUID volumeId = UUID.randomUUID();
            for (int rank = 0; rank < (volume == 0 ? 251 : 13); rank++, number++) {
                int before = rank == 0 ? -1 : number - 1;
                new CatalogChange.RestoreMap(
                                number, before, Math.max(0, rank - 1), rank, pages * geometry.pageBlocks(), 0)
                        .write(records);
                new NodeChange.SetRoot(number, root, height).write(records);
                new CatalogChange.Create(number, UUID.randomUUID(), volumeId, pages * geometry.pageBytes(), number)
                        .write(records);
            }
        }
    }

    private void addSpaceMap() {
        int nodesOfReplicas = nodes.size();
        // As after an upgrade, a chunk that is wholly used has no bitmap.
        List<NodeRef> level = Collections.nCopies(usedChunks, NodeRef.LOST);
        int height = 0;
        for (; level.size() > 1; height++) {
            List<NodeRef> parents = new ArrayList<>();
            for (int first = 0; first < level.size(); first += geometry.fanout()) {
                List<NodeRef> children = level.subList(first, Math.min(level.size(), first + geometry.fanout()));
                parents.add(index(children, height == 0 ? geometry.chunkBlocks() : 0));
            }
            level = parents;
        }
        new NodeChange.SetRoot(SpaceMap.TREE, level.getFirst(), height).write(records);
        new SpaceChange.Unfolded(true, new Run(firstNode, (int) (nextPlace - firstNode))).write(records);
        long released = Math.min(3 << 15, firstNode / 256);
        for (long run = 1; run <= released; run++) {
            new SpaceChange.Unfolded(false, new Run(firstNode - 16 * run, 1)).write(records);
        }
        long ofReplicas = firstNode - geometry.journal(0).end() - released + 2L * nodesOfReplicas;
        new SpaceChange.Counts(ofReplicas, 2L * (nodes.size() - nodesOfReplicas)).write(records);
    }

    private NodeRef index(List<NodeRef> children, int used) {
        return node(bytes -> {
            for (int slot = 0; slot < children.size(); slot++) {
                bytes.setChild(slot, children.get(slot), used);
            }
        });
    }

    private NodeRef node(Consumer<NodeBytes> content) {
        NodeBytes bytes = NodeBytes.onHeap();
        content.accept(bytes);
        nodes.add(new MirroredBlocks.Block(nextRef(), bytes::writeTo));
        return nodes.getLast().ref();
    }

    private NodeRef nextRef() {
        nextPlace += 2;
        return new NodeRef(nextPlace - 2, nextPlace - 1, random.nextInt());
    }
}
