package io.stowage.iscsi;

import com.google.common.collect.Sets;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.protocol.LunIdentity;
import io.stowage.scsi.Exports;
import io.stowage.scsi.LogicalUnit;
import io.stowage.scsi.ScsiUnit;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the connections of one loop share. A connection begins at the portal of the listening socket, and moves to that
 * of its volume's loop once it has named the volume.
 */
final class Portal implements Exports {
    static final int GROUP_TAG = 1;

    private static final Logger LOG = LoggerFactory.getLogger(Portal.class);
    private static final Duration WARNING_INTERVAL = Duration.ofSeconds(1);

    /** Another loop's portal, and the loop that its sockets are registered with. */
    record Door(Portal portal, EventLoop sockets) {}

    final Loop loop;
    final Consumer<Throwable> onBug;
    /** Host and port. */
    private String address = "";

    private final Budget memory;
    private final Map<String, ExportedVolume> byTargetName = new TreeMap<>();

    /** What closes each connection that has not passed CHAP, oldest first. */
    private final SequencedSet<Runnable> unauthenticated = new LinkedHashSet<>();

    /** The volumes of other loops, by their targets' names. */
    private final Map<String, Door> elsewhere = new TreeMap<>();

    private boolean complete;
    private boolean closed;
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
        ScsiUnit unit = new LogicalUnit(LunIdentity.targetIqn(export.volumeName()), export.volumeId(), export.device());
        add(new ExportedVolume(
                export.volumeName(), export.chapUser(), export.chapSecret(), unit, new VolumeMemory(memory, loop)));
    }

    @Override
    public void add(SharedExport export) {
        add(new ExportedVolume(
                export.volumeName(),
                export.chapUser(),
                export.chapSecret(),
                export.unit(),
                new VolumeMemory(export.memory(), loop)));
    }

    private void add(ExportedVolume volume) {
        remove(volume.volumeName);
        byTargetName.put(volume.targetName, volume);
    }

    @Override
    public void remove(String volumeName) {
        ExportedVolume volume = byTargetName.remove(LunIdentity.targetIqn(volumeName));
        if (volume != null) {
            volume.endSessions();
        }
    }

    void route(String volumeName, Door door) {
        elsewhere.put(LunIdentity.targetIqn(volumeName), door);
    }

    void unroute(String volumeName) {
        elsewhere.remove(LunIdentity.targetIqn(volumeName));
    }

    @Nullable
    Door doorTo(String targetName) {
        return elsewhere.get(targetName);
    }

    /** Until this is called, a login to an unknown volume is told to retry. */
    void markComplete() {
        complete = true;
    }

    String address() {
        return address;
    }

    void setAddress(Channel connection) {
        address = NetUtil.toSocketAddressString((InetSocketAddress) connection.localAddress());
    }

    boolean isComplete() {
        return complete;
    }

    @Nullable
    ExportedVolume find(String targetName) {
        return byTargetName.get(targetName);
    }

    Set<String> targetNames() {
        return Sets.union(byTargetName.keySet(), elsewhere.keySet());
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

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        List.copyOf(unauthenticated).forEach(Runnable::run);
        byTargetName.values().forEach(ExportedVolume::endSessions);
    }
}
