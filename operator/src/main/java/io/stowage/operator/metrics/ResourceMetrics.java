package io.stowage.operator.metrics;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import io.stowage.resources.Mirror;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import java.io.IOException;
import java.io.OutputStream;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Gauges of a store's resources. They come from its watches, so scrapes put no load on the API server. */
public final class ResourceMetrics implements AutoCloseable {
    public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    private final ResourceStore store;
    private final InstantSource clock;
    private @Nullable Mirror<BlockVolume> volumes;
    private @Nullable Mirror<StoragePool> pools;
    private @Nullable Mirror<BackupPolicy> policies;

    /** It watches nothing until the first scrape. */
    public ResourceMetrics(ResourceStore store, InstantSource clock) {
        this.store = store;
        this.clock = clock;
    }

    /** Throws a {@link StoreException} if the store has never answered. */
    public void write(OutputStream out) throws IOException {
        PrometheusTextFormatWriter.create().write(out, collect());
    }

    private synchronized MetricSnapshots collect() {
        if (volumes == null) {
            volumes = Mirror.of(store.volumes(), () -> {});
        }
        if (pools == null) {
            pools = Mirror.of(store.pools(), () -> {});
        }
        if (policies == null) {
            policies = Mirror.of(store.resources(ResourceKind.POLICY), () -> {});
        }
        return Gauges.of(volumes.list(), pools.list(), policies.list(), clock.instant());
    }

    @Override
    public synchronized void close() {
        try (var _ = volumes;
                var _ = pools;
                var _ = policies) {
            // Closes each.
        }
    }
}
