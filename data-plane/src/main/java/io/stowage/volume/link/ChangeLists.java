package io.stowage.volume.link;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Asks a replica exactly where one of its layers differs from another. The replica must {@link Link#listsChanges}. A
 * failure takes the link down; the continuation runs either way.
 *
 * @param base a layer, or {@link ChangeQuery#NO_BASE} to find where the layer has data
 */
public record ChangeLists(Link link, long layer, long base) {
    /** Adds the runs of changed blocks in one range to the list, in order. */
    public void blocks(long start, long end, List<ByteRange> into, Runnable next) {
        blocks(List.of(new ByteRange(start, end)), into, next);
    }

    /** The same for ranges that ascend, and fit one query. */
    public void blocks(List<ByteRange> ranges, List<ByteRange> into, Runnable next) {
        fetch(BLOCK_BYTES, from -> ByteRange.without(ranges, List.of(new ByteRange(0, from))), 0, into::add, next);
    }

    /**
     * One query at a time, each from where the last answer ended.
     *
     * @param rangesFrom the next ranges to ask about, from an offset on; none to end
     */
    void fetch(
            int unitBytes,
            LongFunction<List<ByteRange>> rangesFrom,
            long offset,
            Consumer<ByteRange> found,
            Runnable next) {
        ChangeQuery query = new ChangeQuery(base, unitBytes, rangesFrom.apply(offset));
        if (query.ranges().isEmpty() || link.down()) {
            next.run();
            return;
        }
        ask(query, changes -> {
            changes.ranges().forEach(found);
            fetch(unitBytes, rangesFrom, changes.reached(), found, next);
        });
    }

    /** After a failure, the list is empty and ends where the query starts. */
    void ask(ChangeQuery query, Consumer<ChangeList> next) {
        link.call(Op.LIST_CHANGES, layer, 0, 0, query.encode(), reply -> {
            ChangeList changes = new ChangeList(query.ranges().getFirst().start(), List.of());
            try {
                if (reply.ok()) {
                    changes = ChangeList.decode(reply.payload(), query);
                } else {
                    link.fail(Op.LIST_CHANGES + " failed");
                }
            } catch (MalformedFrameException e) {
                link.fail(e.toString());
            }
            next.accept(changes);
        });
    }
}
