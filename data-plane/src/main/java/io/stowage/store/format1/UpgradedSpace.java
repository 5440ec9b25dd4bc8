package io.stowage.store.format1;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Inheritance;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.journal.NodeChange;
import io.stowage.store.journal.SpaceChange;
import io.stowage.store.space.PlaceSet;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.NodeBytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Makes the space map of a pool that is being upgraded, in places that format 1 does not need. */
final class UpgradedSpace {
    private record Child(NodeRef ref, int used) {}

    private final Geometry geometry;
    private final ExtentLayout layout;
    private final BitSet usedExtents;
    private final BitSet needed;
    private final RandomGenerator random;

    /** For each copy, the run that its next places come from. */
    private final Run[] spare = new Run[Geometry.COPIES];

    private final List<MirroredBlocks.Block> nodes = new ArrayList<>();

    /** @param neededExtents those in use, and those that the log still has */
    UpgradedSpace(Geometry geometry, BitSet usedExtents, BitSet neededExtents, RandomGenerator random) {
        Inheritance inheritance = requireNonNull(geometry.inheritance());
        this.geometry = geometry;
        this.usedExtents = usedExtents;
        this.random = random;
        layout = inheritance.extents();
        needed = (BitSet) neededExtents.clone();
        Arrays.setAll(
                spare, copy -> new Run(inheritance.runTable(copy).end(), layout.logFrames() - inheritance.runBlocks()));
    }

    /** From what is left of the idle log, and then from free extents. */
    NodeRef nextNode() throws Refusal {
        return new NodeRef(nextPlace(0), nextPlace(1), random.nextInt());
    }

    private long nextPlace(int copy) throws Refusal {
        if (spare[copy].count() == 0) {
            int extent = copy == 0 ? needed.nextClearBit(0) : needed.previousClearBit(layout.extentCount() - 1);
            if (extent < 0 || extent >= layout.extentCount()) {
                throw new Refusal("holds a pool of format 1 that has no room for its upgrade, and is left as it is:"
                        + " start the release before this one, and delete a snapshot or a volume");
            }
            needed.set(extent);
            spare[copy] = new Run(layout.dataPlace(extent), layout.extentBlocks());
        }
        long place = spare[copy].place();
        spare[copy] = new Run(place + 1, spare[copy].count() - 1);
        return place;
    }

    List<MirroredBlocks.Block> nodes() {
        return nodes;
    }

    /** Makes the nodes, and adds the records that name them. */
    void build(ByteBuf records) throws Refusal {
        List<Child> level = new ArrayList<>();
        for (int chunk = 0; chunk < geometry.chunkCount(); chunk++) {
            level.add(bitmap(chunk));
        }
        int height = 0;
        for (; level.size() > 1; height++) {
            List<Child> parents = new ArrayList<>();
            for (int first = 0; first < level.size(); first += geometry.fanout()) {
                parents.add(index(level.subList(first, Math.min(level.size(), first + geometry.fanout()))));
            }
            level = parents;
        }
        NodeRef root = level.getFirst().ref;
        new NodeChange.SetRoot(SpaceMap.TREE, root, root.isNone() ? 0 : height).write(records);
        long blocksPerExtent = layout.extentBlocks() + (long) Geometry.COPIES * layout.tableBlocks();
        new SpaceChange.Counts(usedExtents.cardinality() * blocksPerExtent, (long) Geometry.COPIES * nodes.size())
                .write(records);
        PlaceSet own = new PlaceSet();
        nodes.forEach(node -> node.ref().places().forEach(own::add));
        own.forEachRun(run -> new SpaceChange.Unfolded(true, run).write(records));
    }

    private Child bitmap(int chunk) throws Refusal {
        int used = used(chunk).cardinality();
        if (used == 0 || used == geometry.chunkBlocks()) {
            return new Child(used == 0 ? NodeRef.NONE : NodeRef.LOST, used);
        }
        return new Child(node(bytes -> bytes.setBits(used(chunk))), used);
    }

    private Child index(List<Child> children) throws Refusal {
        if (children.stream().allMatch(child -> child.ref.isNone())) {
            return new Child(NodeRef.NONE, 0);
        }
        NodeRef ref = node(bytes -> {
            for (int slot = 0; slot < children.size(); slot++) {
                bytes.setChild(slot, children.get(slot).ref, children.get(slot).used);
            }
        });
        return new Child(ref, 0);
    }

    private NodeRef node(Consumer<NodeBytes> content) throws Refusal {
        NodeRef ref = nextNode();
        nodes.add(new MirroredBlocks.Block(ref, payload -> {
            NodeBytes bytes = NodeBytes.onHeap();
            content.accept(bytes);
            bytes.writeTo(payload);
        }));
        return ref;
    }

    private BitSet used(int chunk) {
        BitSet bits = new BitSet(geometry.chunkBlocks());
        long first = (long) chunk * geometry.chunkBlocks();
        paint(bits, layout.dataPlace(0) - first, layout.extentBlocks());
        paint(bits, layout.tablePlace(0, 0) - first, layout.tableBlocks());
        paint(bits, layout.tablePlace(1, 0) - first, layout.tableBlocks());
        return bits;
    }

    /** Sets the bits of an area that starts so far into the chunk, and has so many blocks for each extent. */
    private void paint(BitSet bits, long start, int blocks) {
        int size = geometry.chunkBlocks();
        int extent = usedExtents.nextSetBit(Math.clamp(Math.floorDiv(-start, blocks), 0, layout.extentCount()));
        for (; extent >= 0 && start + (long) extent * blocks < size; extent = usedExtents.nextSetBit(extent + 1)) {
            long at = start + (long) extent * blocks;
            bits.set(Math.clamp(at, 0, size), Math.clamp(at + blocks, 0, size));
        }
    }
}
