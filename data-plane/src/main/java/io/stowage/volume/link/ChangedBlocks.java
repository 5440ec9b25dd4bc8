package io.stowage.volume.link;

import io.stowage.block.BlockDevice;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.ChangeQuery;
import io.stowage.store.StoredReplica;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * Asks any replica, once, where one of its layers differs from another. A failure takes the link down; the continuation runs either way.
 *
 * @param base a layer, or {@link ChangeQuery#NO_BASE} to find where the layer has data
 */
public record ChangedBlocks(Link link, long layer, long base) {
    /** What a replica of version 0.1.0 is asked about at a time. Its granules fit one list. */
    private static final long GRANULES_BYTES_MAX = 1L << 30;

    /** The list may stop short of the range's end. It is exact if the replica {@link Link#listsChanges}, and otherwise a superset. */
    public void first(ByteRange within, Consumer<ChangeList> next) {
        if (link.listsChanges()) {
            new ChangeLists(link, layer, base)
                    .ask(new ChangeQuery(base, BlockDevice.BLOCK_BYTES, List.of(within)), next);
            return;
        }
        long end = Math.min(within.end(), within.start() + GRANULES_BYTES_MAX);
        long granuleBytes = StoredReplica.GRANULE_BYTES;
        RoaringBitmap found = new RoaringBitmap();
        RoaringBitmap among =
                RoaringBitmap.bitmapOfRange(within.start() / granuleBytes, Math.ceilDiv(end, granuleBytes));
        new ReplicaGranules(link, end)
                .list(
                        layer,
                        base,
                        among,
                        found,
                        () -> next.accept(new ChangeList(
                                end,
                                found.stream()
                                        .mapToObj(granule -> new ByteRange(
                                                Math.max(within.start(), granule * granuleBytes),
                                                Math.min(end, (granule + 1) * granuleBytes)))
                                        .toList())));
    }
}
