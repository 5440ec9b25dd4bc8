package io.stowage.simulator.world;

import com.google.errorprone.annotations.FormatMethod;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What all parts of one run share: the clock, the randomness, the counts and the trace. */
public final class World {
    private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

    public final Scheduler scheduler = new Scheduler();
    public final SeededRandom random;
    public final Counts<Fault> faults = new Counts<>(Fault.class);
    public final Counts<Coverage> coverage = new Counts<>(Coverage.class);
    final InstantSource clock = () -> START.plusNanos(scheduler.now());
    private final List<ProtocolEvent.Listener> listeners = new ArrayList<>();
    private final @Nullable Consumer<String> trace;
    private long fingerprint;
    private long replicationBytes;
    private @Nullable SimProcess running;

    public World(long seed, @Nullable Consumer<String> trace) {
        this.random = new SeededRandom(seed);
        this.trace = trace;
    }

    public long now() {
        return scheduler.now();
    }

    public void count(Fault fault, Object detail) {
        faults.add(fault);
        log("FAULT %s %s", fault, detail);
    }

    public void cover(Coverage path) {
        coverage.add(path);
    }

    void countReplicationBytes(int bytes) {
        replicationBytes += bytes;
    }

    /** What the replication streams between nodes have carried, both ways. */
    public long replicationBytes() {
        return replicationBytes;
    }

    public void listen(ProtocolEvent.Listener listener) {
        listeners.add(listener);
    }

    public void reached(ProtocolEvent event, String node) {
        for (ProtocolEvent.Listener listener : listeners) {
            listener.on(event, node);
        }
    }

    @FormatMethod
    public void log(String format, @Nullable Object... arguments) {
        fingerprint = (fingerprint * 31 + scheduler.now()) * 31 + scheduler.steps();
        if (trace != null) {
            trace(format.formatted(arguments));
        }
    }

    public void trace(String line) {
        if (trace != null) {
            trace.accept("%11.6f %-8s %s".formatted(now() / 1e9, running == null ? "" : running.host, line));
        }
    }

    long nanosAt(Instant time) {
        return Duration.between(START, time).toNanos();
    }

    /** A hash of when each line was logged. It differs between two runs that diverge. */
    public long fingerprint() {
        return fingerprint;
    }

    @Nullable
    SimProcess running() {
        return running;
    }

    void setRunning(@Nullable SimProcess process) {
        running = process;
    }
}
