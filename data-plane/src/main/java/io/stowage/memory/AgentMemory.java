package io.stowage.memory;

import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The agent's memory for data, divided by use. A write holds {@code commands} while it waits for {@code sending} and
 * for another node's {@code receiving}. Those two wait only for sockets and disks, so nodes that are each other's
 * targets and replicas cannot deadlock.
 *
 * @param commands the data of initiators' commands, from its arrival until the answer has left; and of scrubs and
 *     reverts
 * @param repair the data of targets' rebuilds and sweeps
 * @param receiving other nodes' writes to this node's replicas
 * @param sending writes to other nodes that the socket has not taken
 * @param serving other nodes' reads of this node's replicas; apart from {@code sending}, since a hung disk keeps them
 * @param folds the part of {@code repair} that all folds of parity volumes share
 * @param forwarding the part of {@code commands} that sessions of shared volumes may hold. They wait for their targets'
 *     {@code commands}, so some of those must stay free
 */
public record AgentMemory(
        Budget commands,
        Budget repair,
        Budget receiving,
        Budget sending,
        Budget serving,
        Budget.Group folds,
        Budget.Group forwarding) {
    /** A fold holds about three times what it is charged, and must leave room for rebuilds. */
    public AgentMemory(Budget commands, Budget repair, Budget receiving, Budget sending, Budget serving) {
        this(
                commands,
                repair,
                receiving,
                sending,
                serving,
                repair.newGroup(repair.limitBytes() / 4),
                commands.newLooseGroup(commands.limitBytes() * 3 / 4));
    }

    /** The memory for data under the chart's default limits. */
    public static final long DEFAULT_BYTES = 256 << 20;

    /** With less, the longest request would not fit. */
    private static final long BYTES_MIN = 64 << 20;
    /** The JVM's code, threads and class data, and the pools' scratch. */
    private static final long OTHER_BYTES = 256 << 20;

    public static AgentMemory of(long bytes) {
        return new AgentMemory(
                new Budget(bytes / 2),
                new Budget(bytes / 8),
                new Budget(bytes / 4),
                new Budget(bytes / 16),
                new Budget(bytes / 16));
    }

    /**
     * Half of the direct memory that both the JVM and the container allow. A quarter is for {@link #cacheBytes}. The
     * last quarter is for the allocators' rounding and fragments, and for what each connection needs however little it
     * does.
     */
    public static AgentMemory within(long directBytesMax, long heapBytesMax, long containerBytes) {
        long directBytes = Math.min(directBytesMax, containerBytes - heapBytesMax - OTHER_BYTES);
        return of(Math.max(BYTES_MIN, directBytes / 2));
    }

    /** The budget of all pools' metadata caches together, which is apart from the memory for data and half as large. */
    public long cacheBytes() {
        return Stream.of(commands, repair, receiving, sending, serving)
                        .mapToLong(Budget::limitBytes)
                        .sum()
                / 2;
    }

    /** Gives each budget with the name of its use. */
    public void forEach(BiConsumer<String, Budget> action) {
        action.accept("commands", commands);
        action.accept("repair", repair);
        action.accept("receiving", receiving);
        action.accept("sending", sending);
        action.accept("serving", serving);
    }
}
