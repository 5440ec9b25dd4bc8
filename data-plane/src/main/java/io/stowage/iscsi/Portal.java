package io.stowage.iscsi;

import io.stowage.block.Exports;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import io.stowage.protocol.LunIdentity;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the connections of one listening socket share. */
final class Portal implements Exports {
    static final int GROUP_TAG = 1;

    private static final Logger LOG = LoggerFactory.getLogger(Portal.class);
    private static final Duration WARNING_INTERVAL = Duration.ofSeconds(1);

    final Loop loop;
    final Consumer<Throwable> onBug;
    /** Host and port. */
    private String address = "";

    private final Budget memory;
    private final Map<String, ExportedVolume> byTargetName = new TreeMap<>();

    /** What closes each connection that has not passed CHAP, oldest first. */
    private final SequencedSet<Runnable> unauthenticated = new LinkedHashSet<>();

    private boolean complete;
    private int lastSessionHandle;
    private long nextWarningNanos;

    Portal(Loop loop, Budget memory, Consumer<Throwable> onBug) {
        this.memory = memory;
        this.loop = loop;
        this.onBug = onBug;
        nextWarningNanos = loop.nanoTime();
    }

    @Override
    public void add(Export export) {
        remove(export.volumeName());
        String name = LunIdentity.targetIqn(export.volumeName());
        byTargetName.put(name, new ExportedVolume(memory, name, export));
    }

    @Override
    public void remove(String volumeName) {
        ExportedVolume volume = byTargetName.remove(LunIdentity.targetIqn(volumeName));
        if (volume != null) {
            volume.endSessions();
        }
    }

    @Override
    public void markComplete() {
        complete = true;
    }

    String address() {
        return address;
    }

    void setAddress(String address) {
        this.address = address;
    }

    boolean isComplete() {
        return complete;
    }

    @Nullable
    ExportedVolume find(String targetName) {
        return byTargetName.get(targetName);
    }

    Collection<String> targetNames() {
        return byTargetName.keySet();
    }

    /** A TSIH, which is never zero. */
    int newSessionHandle() {
        lastSessionHandle = lastSessionHandle % 0xFFFF + 1;
        return lastSessionHandle;
    }

    void addUnauthenticated(Runnable closeConnection) {
        if (unauthenticated.size() == Limits.UNAUTHENTICATED_CONNECTIONS) {
            unauthenticated.getFirst().run();
        }
        unauthenticated.add(closeConnection);
    }

    void removeUnauthenticated(Runnable closeConnection) {
        unauthenticated.remove(closeConnection);
    }

    /** Anyone on the node can cause these warnings, so they are limited to keep the log from flooding. */
    void warnRateLimited(String message) {
        if (loop.nanoTime() - nextWarningNanos >= 0) {
            nextWarningNanos = loop.nanoTime() + WARNING_INTERVAL.toNanos();
            LOG.warn("{}", message);
        }
    }

    void close() {
        List.copyOf(unauthenticated).forEach(Runnable::run);
        byTargetName.values().forEach(ExportedVolume::endSessions);
    }
}
