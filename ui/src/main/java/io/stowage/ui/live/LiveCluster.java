package io.stowage.ui.live;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.PoolAdvice;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The newest picture of the cluster, and whether it can be trusted. Thread-safe. */
public final class LiveCluster {
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration SILENCE_MAX = Duration.ofSeconds(8);

    /**
     * What is known now.
     *
     * @param picture empty until one could be taken
     * @param outage why the picture is out of date; empty if it is not
     */
    public record State(Optional<Picture> picture, String outage) {}

    private final Supplier<Cluster> source;
    private final Refreshed<State> state = new Refreshed<>(INTERVAL, SILENCE_MAX, this::read);
    private @Nullable PictureReader reader;

    /** The source returns the same object for as long as that is good. */
    public LiveCluster(Supplier<Cluster> source) {
        this.source = source;
    }

    public State state() {
        Refreshed.Reading<State> reading = state.get();
        return reading.value()
                .filter(_ -> reading.failure().isEmpty())
                .orElseGet(() -> new State(reading.value().flatMap(State::picture), reading.failure()));
    }

    /** During an outage, the last one from before it. */
    public Picture picture() {
        State now = state();
        return now.picture()
                .orElseThrow(() -> new UserError(
                        ErrorKind.UNAVAILABLE,
                        now.outage().isEmpty() ? "the cluster has not been read yet" : now.outage()));
    }

    private State read() {
        Cluster cluster = source.get();
        if (reader != null && !reader.reads(cluster)) {
            reader.close();
            reader = null;
        }
        if (reader == null) {
            reader = new PictureReader(cluster);
        }
        Picture picture = reader.read();
        String outage = outageOf(cluster);
        return new State(Optional.of(picture), outage.isEmpty() ? reader.operatorOutage() : outage);
    }

    /** Without a control plane the resources can be read, but they stand still. */
    private static String outageOf(Cluster cluster) {
        try {
            cluster.requireControlPlane();
        } catch (UserError e) {
            return UserError.describe(e);
        }
        return cluster instanceof ProcessCluster local && local.isFrozen(ProcessCluster.CONTROL)
                ? "control is frozen; " + new PoolAdvice(cluster).toBringBack(ProcessCluster.CONTROL)
                : cluster.store().outage().orElse("");
    }
}
