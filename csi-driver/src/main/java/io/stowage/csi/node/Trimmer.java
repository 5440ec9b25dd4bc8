package io.stowage.csi.node;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.ScsiDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs fstrim on staged volumes, for one thread. It holds a volume's lock only to start the program, so no call of the
 * kubelet waits for a trim. Whoever unmounts calls {@link #release} first, under that lock.
 */
final class Trimmer {
    private static final Logger LOG = LoggerFactory.getLogger(Trimmer.class);
    /** A large volume is trimmed in ranges, each within the time that a program has. */
    private static final long RANGE_BYTES = 16L << 30;

    private static final Duration KILL_TIMEOUT = Duration.ofSeconds(5);

    /** What became of a volume that was due. */
    enum Outcome {
        /** fstrim has gone over it, or has failed. */
        ENDED,
        /** It is raw, read-only or exempt. */
        SKIPPED,
        /** It is busy or paused, or the trim was cut short. */
        POSTPONED
    }

    private record Run(Path point, Programs.Running program) {}

    private final Programs programs;
    private final Mounts mounts;
    private final VolumeLocks locks;
    /** Has a file for each staged volume whose class forbids trims, since a restarted plugin is not told again. */
    private final MarkerFiles exempted;
    /** By volume: the range at which a trim that ran out of time goes on. */
    private final Map<String, Long> nextRanges = new ConcurrentHashMap<>();

    private volatile @Nullable Run current;

    Trimmer(Programs programs, Mounts mounts, VolumeLocks locks, Path exemptDir) {
        this.programs = programs;
        this.mounts = mounts;
        this.locks = locks;
        this.exempted = new MarkerFiles(exemptDir);
    }

    void setExempt(String volume, boolean exempt) {
        if (exempt) {
            exempted.put(volume, "");
        } else {
            exempted.remove(volume);
        }
    }

    void forget(String volume) {
        setExempt(volume, false);
        nextRanges.remove(volume);
    }

    /** Ends any trim that would keep this mount busy. */
    void release(Path point) {
        Run run = current;
        if (run != null && run.point().equals(point)) {
            current = null;
            run.program().kill(KILL_TIMEOUT);
        }
    }

    Outcome trim(String volume) {
        Optional<ScsiDisk> disk = Staging.liveDisk(volume);
        if (disk.isEmpty() || mounts.of(disk.get()).isEmpty()) {
            return Outcome.POSTPONED;
        }
        if (writableMount(volume, disk.get()).isEmpty()) {
            return Outcome.SKIPPED;
        }
        try {
            return trimRanges(volume, disk.get());
        } catch (Refusal e) {
            LOG.warn("the trim of volume {} is held up: {}", volume, e.reason());
            return Outcome.POSTPONED;
        } finally {
            current = null;
        }
    }

    private Outcome trimRanges(String volume, ScsiDisk disk) {
        long ranges = Math.max(1, disk.top().sizeBytes() / RANGE_BYTES);
        long first = nextRanges.getOrDefault(volume, 0L);
        if (first >= ranges) {
            nextRanges.remove(volume);
            return Outcome.ENDED;
        }
        for (long range = first; range < ranges; range++) {
            current = null;
            long index = range;
            locks.runIfFree(volume, () -> start(volume, disk, index, index == ranges - 1));
            Run run = current;
            if (run == null) {
                return Outcome.POSTPONED;
            }
            // A range that runs out of time is not tried again, or a slow volume would never get past it.
            nextRanges.put(volume, range + 1);
            Programs.Result result = run.program().await();
            if (current == null) {
                nextRanges.remove(volume);
                return Outcome.POSTPONED;
            }
            if (result.status() != 0) {
                LOG.warn("cannot trim volume {}: {}", volume, result.describe());
                nextRanges.remove(volume);
                return Outcome.ENDED;
            }
        }
        nextRanges.remove(volume);
        LOG.info("trimmed volume {}", volume);
        return Outcome.ENDED;
    }

    /** The last range has no end, and so takes in the remainder. */
    private void start(String volume, ScsiDisk disk, long range, boolean last) {
        if (IscsiSession.of(volume).filter(IscsiSession::loggedIn).isEmpty()) {
            return;
        }
        writableMount(volume, disk).map(Mount::point).ifPresent(point -> {
            List<String> arguments = new ArrayList<>(List.of("fstrim", "--offset=" + range * RANGE_BYTES));
            if (!last) {
                arguments.add("--length=" + RANGE_BYTES);
            }
            arguments.add(point.toString());
            // Its subject is not the disk, or a trim that is stuck would make the unstage's programs be refused.
            Command command = Command.of(arguments).within(Programs.LONG).on("the free space of " + volume);
            current = new Run(point, programs.start(command));
        });
    }

    private Optional<Mount> writableMount(String volume, ScsiDisk disk) {
        return exempted.has(volume) ? Optional.empty() : mounts.writable(disk);
    }
}
