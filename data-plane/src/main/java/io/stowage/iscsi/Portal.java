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
    private static final Duration COMPLAINT_INTERVAL = Duration.ofSeconds(1);

    final Loop loop;
    final Consumer<Throwable> onBug;
    /** Host and port. */
    String address = "";

    private final Budget memory;
    private final Map<String, ExportedVolume> byTargetName = new TreeMap<>();
    private final SequencedSet<Connection> strangers = new LinkedHashSet<>();
    private boolean complete;
    private int lastSessionHandle;
    private long nextComplaintNanos;

    Portal(Loop loop, Budget memory, Consumer<Throwable> onBug) {
        this.memory = memory;
        this.loop = loop;
        this.onBug = onBug;
        nextComplaintNanos = loop.nanoTime();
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

    void addStranger(Connection connection) {
        if (strangers.size() == Limits.STRANGERS) {
            strangers.getFirst().close();
        }
        strangers.add(connection);
    }

    void removeStranger(Connection connection) {
        strangers.remove(connection);
    }

    /** Logs at a bounded rate, since anyone on the node can cause it. */
    void complain(String message) {
        if (loop.nanoTime() - nextComplaintNanos >= 0) {
            nextComplaintNanos = loop.nanoTime() + COMPLAINT_INTERVAL.toNanos();
            LOG.warn("{}", message);
        }
    }

    void close() {
        List.copyOf(strangers).forEach(Connection::close);
        byTargetName.values().forEach(ExportedVolume::endSessions);
    }
}
