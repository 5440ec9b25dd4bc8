package io.stowage.replica;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import io.stowage.store.StoredReplica.ReadDone;
import java.time.Duration;
import org.roaringbitmap.RoaringBitmap;

/** Answers the requests that describe a layer: what is mapped, what is sound and what has changed. */
final class LayerQueries {
    private static final Duration PAGE_EXACT_FOR = Duration.ofSeconds(1);

    private LayerQueries() {}

    static void mapping(StoredReplica layer, long offset, ReadDone answer) {
        layer.mapping(
                offset,
                (status, mapped, runBytes) -> answer.done(
                        status,
                        status == StoreStatus.OK
                                ? Unpooled.buffer(9).writeBoolean(mapped).writeLong(runBytes)
                                : null));
    }

    static void inspect(StoredReplica layer, Request request, ReadDone answer) {
        layer.inspect(
                request.offset(),
                request.length(),
                (status, data, states) ->
                        answer.done(status, data == null ? null : BlockSurvey.encodeData(states, data)));
    }

    /** The digests of a mebibyte take about a millisecond, for which the loop would answer nobody. */
    static void digest(Loop loop, StoredReplica layer, Request request, ReadDone answer) {
        layer.inspect(request.offset(), request.length(), (status, data, states) -> {
            if (data == null) {
                answer.done(status, null);
            } else {
                loop.offload(() -> BlockSurvey.encodeDigests(states, data), digests -> answer.done(status, digests));
            }
        });
    }

    /** For a target without LIST_CHANGES, which cannot take part of a page and ask for the rest. */
    static void listPage(Loop loop, ChangeScan.Pair pair, long offset, ReadDone answer) {
        ByteRange page = new ByteRange(offset, offset + GranulePages.SPAN_BYTES);
        GranuleScan.run(loop, pair, page, PAGE_EXACT_FOR, granules -> {
            if (granules == null && !pair.wanted().getAsBoolean()) {
                // Such a target may delete a layer that it is listing, and would drop this replica for a failure.
                long end = Math.ceilDiv(pair.layer().sizeBytes(), StoredReplica.GRANULE_BYTES);
                answer.done(StoreStatus.OK, GranulePages.encode(RoaringBitmap.bitmapOfRange(0, end), offset));
            } else if (granules == null) {
                answer.done(StoreStatus.FAILED, null);
            } else {
                answer.done(StoreStatus.OK, GranulePages.encode(granules, offset));
            }
        });
    }

    static void listChanges(Loop loop, ChangeScan.Pair pair, ChangeQuery query, ReadDone answer) {
        ChangeScan.run(loop, pair, query.unitBytes(), query.ranges(), changes -> {
            if (changes == null) {
                answer.done(StoreStatus.FAILED, null);
            } else {
                answer.done(StoreStatus.OK, changes.encode());
            }
        });
    }
}
