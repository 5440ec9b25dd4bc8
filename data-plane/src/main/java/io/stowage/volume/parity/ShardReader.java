package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.loop.Scope;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.RangeRepairer;
import io.stowage.volume.repair.RepairCounters;
import io.stowage.volume.repair.RepairResult;
import io.stowage.volume.repair.SetRepairs;
import io.stowage.volume.repair.Sweep;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads rows that the caller has locked, from as few shards as it takes. Bad blocks are repaired afterwards. */
final class ShardReader {
    private static final Logger LOG = LoggerFactory.getLogger(ShardReader.class);

    private final ParityCode code;
    private final Scope scope;
    private final VolumeView volume;
    private final ReplicaSet shards;
    private final RangeRepairer repairs;
    private final Sweep sweep;
    private final RepairCounters counters;

    ShardReader(ParityCode code, IncarnationContext context, SetRepairs shards, RepairCounters counters) {
        this.code = code;
        this.scope = context.scope();
        this.volume = context.volume();
        this.shards = shards.members();
        this.repairs = shards.ranges();
        this.sweep = shards.sweep();
        this.counters = counters;
    }

    /** Call before a range of the volume is locked. */
    void reconcileAhead(long start, long end) {
        sweep.reconcileAhead(start / code.rowBytes() * BLOCK_BYTES, Math.ceilDiv(end, code.rowBytes()) * BLOCK_BYTES);
    }

    /** Null if no in-sync shard of that column is up. */
    @Nullable
    Link shardOf(int column) {
        for (Link shard : shards.inSync()) {
            if (shard.up() && Stripe.columnOf(shard) == column) {
                return shard;
            }
        }
        return null;
    }

    /** Continues when the stripe {@link Stripe#yields} the columns, or no shard is left to ask. */
    void fill(Stripe stripe, long layer, int columns, Runnable next) {
        List<Link> first = upAmong(columns).toList();
        if (first.size() < Integer.bitCount(columns)) {
            first = upAmong(-1).limit(code.dataShards()).toList();
        }
        stripe.fetch(first, layer, () -> askOthers(stripe, layer, columns, next));
    }

    private Stream<Link> upAmong(int columns) {
        return IntStream.range(0, code.columns())
                .filter(column -> (columns & (1 << column)) != 0)
                .mapToObj(this::shardOf)
                .filter(Objects::nonNull);
    }

    private void askOthers(Stripe stripe, long layer, int columns, Runnable next) {
        if (stripe.yields(columns)) {
            if (stripe.anyUnsound()) {
                repair(stripe, layer);
            }
            next.run();
            return;
        }
        List<Link> others = shards.inSyncAndUp().stream()
                .filter(shard -> !stripe.has(shard))
                .toList();
        if (!others.isEmpty()) {
            stripe.fetch(others, layer, () -> askOthers(stripe, layer, columns, next));
        } else if (shards.noCommitPending()) {
            next.run();
        } else {
            // The record may be about to admit a shard that has what is missing.
            shards.afterNextSettling(() -> scope.execute(() -> askOthers(stripe, layer, columns, next)));
        }
    }

    private void repair(Stripe stripe, long layer) {
        repairs.verify(
                layer, stripe.firstRow() * BLOCK_BYTES, (stripe.firstRow() + stripe.rows()) * BLOCK_BYTES, result -> {
                    counters.add(result);
                    if (result.repairedBlocks() > 0) {
                        LOG.warn(
                                "{}: repaired {} bad blocks of shards from {} on",
                                volume.name(),
                                result.repairedBlocks(),
                                stripe.firstRow() * code.rowBytes());
                    }
                });
    }

    void noteLost(long blockOffset) {
        LOG.error("{}: too few shards have good blocks for the block at {}", volume.name(), blockOffset);
        counters.add(new RepairResult(0, 1));
    }
}
