package io.stowage.csi.node.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.Programs.Command;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A child process that freezes a filesystem and thaws it again. It thaws when its input ends, so also when the plugin
 * dies, and at the latest after {@link #FROZEN_MAX}.
 */
public final class FreezeGuard {
    public static final Duration FROZEN_MAX = Duration.ofSeconds(30);

    private static final String FROZEN = "frozen";
    private static final int STATUS_TOO_LONG = 10;
    private static final int STATUS_NOT_FROZEN = 11;

    /**
     * A container is killed through its cgroup, so the guard leaves that, under cgroup v2 or v1. It keeps the mount
     * open, so that the thaw reaches the same filesystem. The marker exists for as long as that may be frozen.
     */
    private static final String SCRIPT = """
            trap '' TERM INT HUP PIPE
            exec 2>&1
            point=$1 marker=$2 seconds=$3 too_long=$4 not_frozen=$5
            cgroups=/proc/1/root/sys/fs/cgroup
            if [[ -e $cgroups/cgroup.controllers ]]; then
              echo $$ >$cgroups/cgroup.procs || echo $$ >$cgroups/init.scope/cgroup.procs
            else
              for members in $cgroups/*/cgroup.procs; do echo $$ >$members; done
            fi 2>/dev/null
            exec 3<"$point" && : >"$marker" || exit 1
            fsfreeze --freeze /proc/self/fd/3 || { rm -f "$marker"; exit 1; }
            echo frozen
            read -rt "$seconds"
            status=$(($? > 128 ? too_long : 0))
            fsfreeze --unfreeze /proc/self/fd/3 || status=$not_frozen
            rm -f "$marker"
            exit $status
            """;

    private final Process process;
    private final FutureTask<String> firstLine;
    private final AtomicBoolean released = new AtomicBoolean();

    public FreezeGuard(Path point, Path marker) {
        process = Programs.spawn(Command.of(
                "setsid",
                "--wait",
                "bash",
                "-c",
                SCRIPT,
                "stowage-freeze",
                point.toString(),
                marker.toString(),
                Long.toString(FROZEN_MAX.toSeconds()),
                Integer.toString(STATUS_TOO_LONG),
                Integer.toString(STATUS_NOT_FROZEN)));
        firstLine = new FutureTask<>(
                () -> Objects.requireNonNullElse(process.inputReader(UTF_8).readLine(), "it was killed"));
        Thread.ofPlatform().name("freeze-output").daemon().start(firstLine);
    }

    /** Throws a {@link Refusal} if the filesystem is not frozen in time. */
    public void awaitFrozen() {
        String line;
        try {
            line = firstLine.get(FROZEN_MAX.toSeconds(), TimeUnit.SECONDS);
        } catch (InterruptedException _) {
            throw Refusal.interrupted();
        } catch (ExecutionException | TimeoutException _) {
            throw Refusal.unavailable(
                    "the filesystem has not flushed its writes within " + FROZEN_MAX.toSeconds() + " s");
        }
        if (!line.equals(FROZEN)) {
            throw Refusal.precondition(
                    line.contains("resource busy")
                            ? "something else has frozen the filesystem"
                            : "cannot freeze the filesystem: " + line);
        }
    }

    /** Asks for the thaw, and does not wait for it. Returns false if someone has asked before. */
    public boolean release() {
        boolean first = !released.getAndSet(true);
        try {
            process.getOutputStream().close();
        } catch (IOException _) {
            // It has ended already.
        }
        return first;
    }

    public boolean ended() {
        return !process.isAlive();
    }

    /** Of a guard that has ended: why the filesystem did not stay frozen until the release, or empty. */
    public String problem() {
        return switch (process.exitValue()) {
            case 0 -> "";
            case STATUS_TOO_LONG -> "the filesystem was thawed at the limit of " + FROZEN_MAX.toSeconds() + " s";
            case STATUS_NOT_FROZEN -> "something else has thawed the filesystem, or its disk has failed";
            default -> "the process that kept the filesystem frozen ended with status " + process.exitValue();
        };
    }
}
