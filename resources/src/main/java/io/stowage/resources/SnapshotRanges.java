package io.stowage.resources;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.RangeQuery;
import io.stowage.crds.RangeQuerySpec;
import io.stowage.crds.RangeQueryStatus;
import io.stowage.crds.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/** Lists where a snapshot has data, or differs from another, by asking its volume's target through a {@link RangeQuery}. */
public final class SnapshotRanges {
    private static final Duration POLL_MIN = Duration.ofMillis(25);
    private static final Duration POLL_MAX = Duration.ofMillis(500);
    private static final Duration PART_TIMEOUT = Duration.ofMinutes(2);

    /** In bytes, from the volume's start. */
    public record Range(long offset, long length) {}

    /** The target has not answered in time, or has said why it cannot. */
    public static final class UnavailableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        UnavailableException(String why) {
            super(why);
        }
    }

    private final Resources<RangeQuery> queries;

    public SnapshotRanges(ResourceStore store) {
        queries = store.resources(ResourceKind.RANGE_QUERY);
    }

    /**
     * Gives the ranges in ascending order, in parts of at most 32,768, which may be empty. Ranges are whole blocks, so the
     * first may start just before the offset.
     *
     * @param base the name of another snapshot of the same volume, or empty to list the ranges with data
     */
    public void list(BlockSnapshot snapshot, String base, long offset, Consumer<List<Range>> parts)
            throws InterruptedException {
        RangeQuery query = queries.create(
                RangeQuery.of(UUID.randomUUID().toString(), new RangeQuerySpec(snapshot.name(), base, offset)));
        try {
            while (true) {
                RangeQueryStatus answer = await(query.name());
                parts.accept(parse(answer.blocks()));
                if (answer.reached() >= snapshot.status().sizeBytes()) {
                    return;
                }
                queries.edit(
                        query.name(),
                        live -> live.with(new RangeQuerySpec(snapshot.name(), base, answer.reached()), live.status()));
            }
        } finally {
            queries.delete(query.name());
        }
    }

    private RangeQueryStatus await(String name) throws InterruptedException {
        long startNanos = System.nanoTime();
        for (long waitedNanos = 0; waitedNanos < PART_TIMEOUT.toNanos(); waitedNanos = System.nanoTime() - startNanos) {
            Thread.sleep(Duration.ofNanos(Math.clamp(waitedNanos / 4, POLL_MIN.toNanos(), POLL_MAX.toNanos())));
            RangeQuery query = queries.get(name)
                    .orElseThrow(() -> new UnavailableException("the RangeQuery " + name + " was deleted"));
            if (query.answered()) {
                if (!query.status().problem().isEmpty()) {
                    throw new UnavailableException(query.status().problem());
                }
                return query.status();
            }
        }
        throw new UnavailableException(
                "the volume's target has not answered in " + PART_TIMEOUT.toMinutes() + " minutes");
    }

    private static List<Range> parse(String blocks) {
        String[] numbers = blocks.split(" ", -1);
        List<Range> ranges = new ArrayList<>();
        long end = 0;
        for (int i = 0; i + 1 < numbers.length; i += 2) {
            Range range = new Range(
                    end + Long.parseLong(numbers[i]) * Sizes.BLOCK_BYTES,
                    Long.parseLong(numbers[i + 1]) * Sizes.BLOCK_BYTES);
            ranges.add(range);
            end = range.offset() + range.length();
        }
        return ranges;
    }
}
