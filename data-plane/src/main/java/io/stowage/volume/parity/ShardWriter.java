package io.stowage.volume.parity;

import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.ByteRange;
import io.stowage.replica.Op;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.repair.MarkCleaner;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Changes shards. The caller holds the rows' lock, and the shards keep their marks until the changes are flushed. */
final class ShardWriter {
    /** How soon work that found a shard's pool full tries again. */
    static final Duration FULL_RETRY = Duration.ofSeconds(2);

    private final ParityCode code;
    private final ReplicaSet shards;
    private final MarkCleaner cleaner;

    ShardWriter(ParityCode code, ReplicaSet shards, MarkCleaner cleaner) {
        this.code = code;
        this.shards = shards;
        this.cleaner = cleaner;
    }

    /** Any number of requests, and then a flush. */
    final class Round {
        private final Countdown answers;
        private final Consumer<Link> foundFull;
        private boolean mustFlush;
        private boolean noSpace;

        /** Continues when each shard that still counts has durably done its requests, or has found no room for one. */
        Round(Consumer<Link> foundFull, ReplicaSet.Sent sent) {
            this.foundFull = foundFull;
            answers = new Countdown(() -> {
                if (mustFlush) {
                    cleaner.changed();
                    shards.flushChanged(() -> sent.done(noSpace));
                } else {
                    shards.whenSettled(() -> sent.done(noSpace));
                }
            });
        }

        BlockChanges.Sender to(Link shard, long layer) {
            BlockChanges.Sender sender = unflushed(shard, layer);
            return (op, offset, length, data) -> {
                mustFlush = true;
                sender.send(op, offset, length, data);
            };
        }

        /** For the copies of a rebuild, which flushes them once at its end. */
        BlockChanges.Sender toJoiner(Link joiner) {
            return unflushed(joiner, Request.HEAD);
        }

        /** An in-sync shard without room is not dropped at once, since the work can wait and redundancy matters more. */
        private BlockChanges.Sender unflushed(Link shard, long layer) {
            return (op, offset, length, data) -> {
                Runnable answered = answers.step();
                shard.call(op, layer, offset, length, data, reply -> {
                    if (reply.status() == ReplyStatus.NO_SPACE
                            && shards.inSync().contains(shard)) {
                        noSpace = true;
                        foundFull.accept(shard);
                    } else if (!reply.ok()) {
                        shard.fail(reply.status() == ReplyStatus.NO_SPACE ? "its pool is full" : op + " failed");
                    }
                    answered.run();
                });
            };
        }

        void end() {
            answers.start();
        }
    }

    Round round(ReplicaSet.Sent sent) {
        return round(_ -> {}, sent);
    }

    Round round(Consumer<Link> foundFull, ReplicaSet.Sent sent) {
        return new Round(foundFull, sent);
    }

    /** The shards that take a change of the layer. A joiner takes live changes at its head only. */
    List<Link> sinks(long layer) {
        return layer == Request.HEAD ? shards.sinks() : shards.inSync();
    }

    /**
     * Durably frees whole rows, with no replica to cover them. While any data is half freed, no parity is left that could
     * turn it into garbage.
     *
     * @param ranges on the shards
     */
    void discard(long layer, List<ByteRange> ranges, ReplicaSet.Sent sent) {
        unmap(layer, ranges, true, noSpace -> {
            if (noSpace) {
                sent.done(true);
            } else {
                unmap(layer, ranges, false, sent);
            }
        });
    }

    private void unmap(long layer, List<ByteRange> ranges, boolean parity, ReplicaSet.Sent sent) {
        Round round = round(sent);
        for (Link shard : sinks(layer)) {
            if ((Stripe.columnOf(shard) >= code.dataShards()) == parity) {
                ranges.forEach(range -> round.to(shard, layer)
                        .send(Op.UNMAP, range.start(), (int) range.length(), Unpooled.EMPTY_BUFFER));
            }
        }
        round.end();
    }
}
