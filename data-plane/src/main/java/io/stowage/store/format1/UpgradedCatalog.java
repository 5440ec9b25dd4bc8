package io.stowage.store.format1;

import io.netty.buffer.ByteBuf;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.NodeChange;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Writes the records of an upgraded pool's replicas, whose maps are all inherited. */
final class UpgradedCatalog {
    private final Geometry geometry;
    private final ExtentLayout layout;
    private final ByteBuf out;

    UpgradedCatalog(Geometry geometry, ExtentLayout layout, ByteBuf out) {
        this.geometry = geometry;
        this.layout = layout;
        this.out = out;
    }

    /**
     * Format 1 kept no history. Ranks from last to first stand for one: a line of snapshots, each of which has what lies
     * on both sides of it. A member that lacks such an extent counts as changed since, so that it answers for no other.
     */
    void writeFamily(ExtentFamily family, int firstMember) {
        int members = family.members.size();
        long[] extentsFromRank = new long[members + 1];
        BitSet inBetween = new BitSet();
        family.columns.forEachIndex(index -> {
            Column column = family.columns.get(index);
            Map<Integer, Integer> endOfExtent = new HashMap<>();
            for (int i = 0; i < column.runs.size(); i++) {
                Column.Run run = column.runs.get(i);
                if (run.extent() != IntMap.NONE) {
                    int end = column.endOf(i, members);
                    extentsFromRank[run.rank()]++;
                    extentsFromRank[end]--;
                    Integer earlierEnd = endOfExtent.put(run.extent(), end);
                    if (earlierEnd != null) {
                        inBetween.set(earlierEnd, run.rank());
                    }
                }
            }
        });
        Arrays.parallelPrefix(extentsFromRank, Long::sum);
        int before = -1;
        for (int rank = members - 1; rank >= 0; rank--) {
            ExtentReplica member = family.members.get(rank);
            long time = members - 1L - rank;
            long mappedBlocks = extentsFromRank[rank] * layout.extentBlocks();
            new CatalogChange.RestoreMap(
                            member.serial,
                            before,
                            Math.max(0, time - 1),
                            inBetween.get(rank) ? members : time,
                            mappedBlocks,
                            0)
                    .write(out);
            if (mappedBlocks > 0) {
                int height = heightFor(member.sizeBytes());
                NodeRef root = InheritedKeys.index(firstMember, firstMember + rank, height, 0);
                new NodeChange.SetRoot(member.serial, root, height).write(out);
            }
            writeReplica(member);
            before = member.serial;
        }
    }

    private int heightFor(long sizeBytes) {
        long pages = (long) layout.extentsIn(sizeBytes) * (layout.extentBlocks() / geometry.pageBlocks());
        int height = 1;
        for (long span = geometry.fanout(); span < pages; span *= geometry.fanout()) {
            height++;
        }
        return height;
    }

    private void writeReplica(ExtentReplica replica) {
        int serial = replica.serial;
        new CatalogChange.Create(serial, replica.id, replica.volumeId, replica.sizeBytes(), serial).write(out);
        new CatalogChange.Label(serial, replica.label()).write(out);
        new CatalogChange.Flags(serial, replica.flags()).write(out);
        if (!replica.regions.isEmpty()) {
            new CatalogChange.Regions(serial, RegionSet.MARKED, true, replica.regions).write(out);
        }
    }
}
