package io.stowage.bench.report;

import io.stowage.bench.BlobShape;
import java.util.List;

/** A shape, and the seconds that others published for it. Nothing here was measured by this program. */
public record PublishedBlobs(BlobShape shape, String seconds) {
    public static final List<PublishedBlobs> ALL = List.of(
            new PublishedBlobs(new BlobShape(100, 10_000_000), "MinIO 8.39/2.13, ReductStore 2.65/1.4"),
            new PublishedBlobs(new BlobShape(1000, 1_000_000), "MinIO 16.38/3.13, ReductStore 3.78/1.16"),
            new PublishedBlobs(new BlobShape(10_000, 100_000), "MinIO 35.3/14.51, ReductStore 11.25/2.24"),
            new PublishedBlobs(new BlobShape(1, 500_000_000), "file 0.2-0.3, Redis about 2, TimescaleDB 5-7"),
            new PublishedBlobs(new BlobShape(1, 1_000_000_000), "file 0.4-2.6, TimescaleDB 11-14"));

    static final String CAVEAT = "Seconds from two published comparisons: one of MinIO with ReductStore, and one of a"
            + " plain file, Redis and TimescaleDB, which we quote without a direction. They come from other hardware"
            + " and include the programs' own work, which ours do not, so they are only a rough guide.";
}
