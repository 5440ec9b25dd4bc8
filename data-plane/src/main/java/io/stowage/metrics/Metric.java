package io.stowage.metrics;

import java.util.Locale;

/** An agent's counters and gauges. The name of a counter ends in {@code _total}. */
public enum Metric {
    AGENT_READY("1 once this node's replicas have caught up after the agent's start."),
    AGENT_GATEWAY_CONNECTED("1 while the agent has a watch at the control plane."),
    AGENT_CERTIFICATE_EXPIRY_TIMESTAMP_SECONDS("When the agent's certificate ends."),
    AGENT_CERTIFICATE_ISSUE_TIMESTAMP_SECONDS("When the agent got its certificate."),
    AGENT_TIME_SECONDS("The agent's wall clock."),
    AGENT_CPU_SECONDS_TOTAL("Processor time of the agent."),
    AGENT_RESIDENT_BYTES("Resident memory of the agent."),
    AGENT_HEAP_BYTES("Java heap in use, garbage included."),
    AGENT_DIRECT_BYTES("Direct memory that the buffer pools have taken from the system."),
    AGENT_BUDGET_LIMIT_BYTES("The part of the memory budget that is for this use.", "use"),
    AGENT_BUDGET_USED_BYTES("What is held of it now.", "use"),
    AGENT_BUDGET_WAITING("Requests that wait for it.", "use"),
    AGENT_LOOP_BUSY_SECONDS_TOTAL("Time that this data loop has spent on work.", "loop"),
    AGENT_LOOP_POLLING_SECONDS_TOTAL("Time that it has spent polling for work.", "loop"),
    AGENT_CACHE_LIMIT_BYTES("The memory budget of all pools' metadata caches."),
    AGENT_CACHE_USED_BYTES("What those caches hold now."),

    VOLUME_IO_IN_FLIGHT("Requests that wait for their answer.", "volume"),
    VOLUME_IO_ERRORS_TOTAL("Requests that were answered with an error.", "volume"),
    VOLUME_PAUSED("1 while the volume's I/O waits for a replica, for room or for the control plane.", "volume"),
    VOLUME_FAILED("1 when the attachment has failed, and with it all I/O.", "volume"),
    VOLUME_REBUILD_PROGRESS_RATIO("How far the running rebuild is, from 0 to 1.", "volume"),
    VOLUME_REBUILD_BYTES_TOTAL("Data sent to replicas that were catching up.", "volume"),
    VOLUME_SCRUB_PROGRESS_RATIO("How far the running scrub is, from 0 to 1.", "volume"),
    VOLUME_SCRUB_BYTES_TOTAL("Data that scrubs have checked.", "volume"),
    VOLUME_UNFOLDED_BYTES("Data of a parity volume that waits on its replicas to be folded.", "volume"),
    VOLUME_FOLDED_BYTES_TOTAL("Data that has been folded into its shards.", "volume"),
    VOLUME_FOLD_STALLED("1 while nothing can be folded, for lack of room or of good blocks.", "volume"),
    VOLUME_REPAIRED_BLOCKS_TOTAL("Blocks that a read or a scrub has repaired from another replica.", "volume"),
    VOLUME_UNRECOVERABLE_BLOCKS_TOTAL("Times that a read or a scrub found no good copy of a block.", "volume"),

    FORWARDER_CONNECTED("1 while this node's LUN of a shared volume reaches its target.", "volume"),
    FORWARDER_IO_IN_FLIGHT("Commands to that LUN that wait for their answer.", "volume"),

    REPLICA_ALLOCATED_BYTES("Space that the replica maps, shared with snapshots or not.", "volume", "pool"),
    REPLICA_SUM_ERRORS_TOTAL("Times that a block did not match its sum, or could not be read.", "volume", "pool"),

    POOL_CAPACITY_BYTES("What replicas can hold in all.", "pool"),
    POOL_USED_BYTES("What replicas and snapshots hold now.", "pool"),
    POOL_FREE_BYTES("What can still be written. For a file, no more than its host's filesystem has free.", "pool"),
    POOL_SNAPSHOT_BYTES("What only snapshots hold.", "pool"),
    POOL_SUM_ERRORS_TOTAL("The sum errors of all replicas that are or were in the pool.", "pool");

    /** The three levels at which I/O is metered. Each has a histogram of times and a counter of bytes. */
    public enum Io {
        VOLUME("volume"),
        REPLICA("volume", "pool"),
        POOL("pool");

        @SuppressWarnings("ImmutableEnumChecker") // Never changed.
        final String[] labels;

        Io(String... labels) {
            this.labels = labels;
        }

        public String secondsName() {
            return exposed(this) + "_io_seconds";
        }

        public String bytesName() {
            return exposed(this) + "_io_bytes_total";
        }
    }

    final String help;

    @SuppressWarnings("ImmutableEnumChecker") // Never changed.
    final String[] labels;

    Metric(String help, String... labels) {
        this.help = help;
        this.labels = labels;
    }

    public String exposedName() {
        return exposed(this);
    }

    private static String exposed(Enum<?> constant) {
        return "stowage_" + constant.name().toLowerCase(Locale.ROOT);
    }
}
