package io.stowage.csi.node;

import static java.util.Objects.requireNonNull;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.FreezeGuard;
import io.stowage.csi.node.host.KernelFiles;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Mounts.Mount;
import io.stowage.csi.node.host.Polls;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Freezes staged filesystems, each through a {@link FreezeGuard}. It holds a volume's lock only to start the guard.
 * Whoever unstages calls {@link #release} first, under that lock.
 */
final class Freezer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Freezer.class);

    /** For a thaw, and so for an earlier freeze of the volume to end. On a paused disk, a thaw waits for I/O. */
    private static final Duration THAW_TIMEOUT = Duration.ofSeconds(10);

    private final Programs programs;
    private final Mounts mounts;
    private final VolumeLocks locks;

    /** Has a file for each volume that a guard may have frozen. One outlives its guard only if that was killed. */
    private final Path markersDir;

    /** By volume: the last guard, until it is known to have ended. */
    private final Map<String, FreezeGuard> guards = new ConcurrentHashMap<>();

    Freezer(Programs programs, Mounts mounts, VolumeLocks locks, Path markersDir) {
        this.programs = programs;
        this.mounts = mounts;
        this.locks = locks;
        this.markersDir = markersDir;
    }

    /** A filesystem that is frozen. */
    interface Frozen {
        /** Returns why it did not stay frozen until now, or empty. */
        String thaw();
    }

    /** Throws a {@link Refusal} if it fails. A volume with no filesystem that is mounted for writing needs nothing. */
    Frozen freeze(String volume) {
        AtomicReference<Optional<FreezeGuard>> started = new AtomicReference<>(Optional.empty());
        if (!Polls.until(
                THAW_TIMEOUT, () -> !guarded(volume) && locks.runIfFree(volume, () -> started.set(start(volume))))) {
            throw Refusal.unavailable("an earlier freeze or another operation on the volume is still running");
        }
        Optional<FreezeGuard> found = requireNonNull(started.get());
        if (found.isEmpty()) {
            return () -> "";
        }
        FreezeGuard guard = found.get();
        try {
            guard.awaitFrozen();
        } catch (Refusal e) {
            guard.release();
            throw e;
        }
        return () -> thaw(volume, guard);
    }

    /** Ends any freeze, which would keep the volume's mount busy. */
    void release(String volume) {
        FreezeGuard guard = guards.get(volume);
        if (guard != null) {
            guard.release();
            awaitEnd(guard);
        }
        tryThawIfAbandoned(volume);
    }

    /** An unstage, and the thaws of other volumes, must go on if this one waits for an agent that is gone. */
    private void tryThawIfAbandoned(String volume) {
        try {
            thawIfAbandoned(volume);
        } catch (Refusal e) {
            LOG.warn("cannot thaw volume {}: {}", volume, e.reason());
        }
    }

    /** Thaws what killed guards have left frozen, of this plugin or of the one before it. */
    void thawAbandoned() {
        for (Path marker : KernelFiles.list(markersDir, "*")) {
            String volume = KernelFiles.name(marker);
            locks.runIfFree(volume, () -> tryThawIfAbandoned(volume));
        }
    }

    @Override
    public void close() {
        guards.values().forEach(FreezeGuard::release);
    }

    private Optional<FreezeGuard> start(String volume) {
        if (guarded(volume)) {
            throw Refusal.unavailable("another freeze of the volume has just begun");
        }
        thawIfAbandoned(volume);
        Optional<FreezeGuard> guard =
                mountPoint(volume).map(point -> new FreezeGuard(point, markersDir.resolve(volume)));
        guard.ifPresent(running -> guards.put(volume, running));
        return guard;
    }

    private String thaw(String volume, FreezeGuard guard) {
        boolean endedEarly = !guard.release();
        if (!awaitEnd(guard)) {
            return "the thaw has not ended within " + THAW_TIMEOUT.toSeconds() + " s; I/O may be paused";
        }
        guards.remove(volume, guard);
        return endedEarly && guard.problem().isEmpty() ? "the filesystem was thawed to be unmounted" : guard.problem();
    }

    private static boolean awaitEnd(FreezeGuard guard) {
        return Polls.until(THAW_TIMEOUT, Duration.ofMillis(5), guard::ended);
    }

    private boolean guarded(String volume) {
        return guards.computeIfPresent(volume, (_, guard) -> guard.ended() ? null : guard) != null;
    }

    private void thawIfAbandoned(String volume) {
        Path marker = markersDir.resolve(volume);
        if (guarded(volume) || !Files.exists(marker)) {
            return;
        }
        // It fails if the filesystem is not frozen, which is as good.
        mountPoint(volume)
                .map(point -> programs.run(Command.of("fsfreeze", "--unfreeze", point.toString())
                        .within(THAW_TIMEOUT)
                        .on("the frozen filesystem of " + volume)))
                .filter(result -> result.status() == 0)
                .ifPresent(_ -> LOG.warn("thawed volume {}, which a killed process had left frozen", volume));
        try {
            Files.deleteIfExists(marker);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Optional<Path> mountPoint(String volume) {
        return Staging.liveDisk(volume).flatMap(mounts::writable).map(Mount::point);
    }
}
