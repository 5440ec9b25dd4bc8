package io.stowage.cli.local;

import io.stowage.admin.UserError;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A background process, and the directory with its {@code pid} and {@code log}. Pids are reused, so the file {@code
 * identity} records the boot, the process's start time and the directory's inode. That keeps us from signalling another
 * process, or the original's process from a copy of the directory.
 */
record Daemon(Path dir) {
    private static final long LOG_BYTES_MAX = 16L << 20;
    private static final int LOG_TAIL_LINES = 8;
    private static final Duration POLL = Duration.ofMillis(10);

    OptionalLong pid() {
        return stat().map(stat -> OptionalLong.of(stat.pid())).orElseGet(OptionalLong::empty);
    }

    boolean isRunning() {
        return stat().isPresent();
    }

    boolean isFrozen() {
        return stat().filter(Stat::frozen).isPresent();
    }

    Path log() {
        return dir.resolve("log");
    }

    /** Starts it in a session of its own, out of reach of the terminal's signals. */
    void start(List<String> command) throws IOException {
        if (Files.exists(log()) && Files.size(log()) > LOG_BYTES_MAX) {
            Files.move(log(), dir.resolve("log.old"), StandardCopyOption.REPLACE_EXISTING);
        }
        List<String> detached = new ArrayList<>(List.of("setsid"));
        detached.addAll(command);
        Process process = new ProcessBuilder(detached)
                .directory(dir.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                .redirectErrorStream(true)
                .start();
        try {
            Optional<Stat> stat = Stat.of(process.pid());
            Files.writeString(dir.resolve("identity"), stat.isPresent() ? identity(stat.get()) : "");
            Files.writeString(dir.resolve("pid"), process.pid() + "\n");
        } catch (IOException e) {
            process.destroyForcibly();
            throw e;
        }
    }

    /** Sends SIGTERM, or SIGKILL to a frozen process, which would never act on SIGTERM. */
    void askToStop() {
        stat().ifPresent(stat -> ProcessHandle.of(stat.pid())
                .ifPresent(stat.frozen() ? ProcessHandle::destroyForcibly : ProcessHandle::destroy));
    }

    /** Sends SIGKILL, and returns once the process has released its ports and files. */
    void kill() {
        stat().flatMap(stat -> ProcessHandle.of(stat.pid())).ifPresent(ProcessHandle::destroyForcibly);
        if (!awaitEnd(System.nanoTime() + Duration.ofMinutes(1).toNanos())) {
            throw new UserError(dir.getFileName() + " survives SIGKILL, so its disk may be hanging");
        }
    }

    boolean awaitEnd(long deadlineNanos) {
        while (isRunning()) {
            if (System.nanoTime() - deadlineNanos > 0) {
                return false;
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return true;
    }

    void forgetPid() throws IOException {
        Files.deleteIfExists(dir.resolve("pid"));
        Files.deleteIfExists(dir.resolve("identity"));
    }

    String logTail() {
        try {
            List<String> lines = new String(Files.readAllBytes(log()), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("\tat "))
                    .toList();
            return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_TAIL_LINES), lines.size()));
        } catch (IOException e) {
            return UserError.describe(e);
        }
    }

    private Optional<Stat> stat() {
        try {
            if (!Files.exists(dir.resolve("pid")) || !Files.exists(dir.resolve("identity"))) {
                return Optional.empty();
            }
            String pid = Files.readString(dir.resolve("pid")).strip();
            Optional<Stat> stat = pid.matches("\\d{1,9}") ? Stat.of(Long.parseLong(pid)) : Optional.empty();
            return stat.isPresent() && identity(stat.get()).equals(Files.readString(dir.resolve("identity")))
                    ? stat
                    : Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String identity(Stat stat) throws IOException {
        String boot =
                Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
        return boot + " " + stat.pid() + " " + stat.startTicks() + " " + Files.getAttribute(dir, "unix:ino") + "\n";
    }

    /** From /proc/PID/stat; the indexes count from the field after the program's name. */
    private record Stat(long pid, boolean frozen, String startTicks) {
        private static final int STATE = 0;
        private static final int THREADS = 17;
        private static final int START_TICKS = 19;

        static Optional<Stat> of(long pid) {
            String line;
            try {
                line = Files.readString(Path.of("/proc/" + pid + "/stat"), StandardCharsets.ISO_8859_1);
            } catch (IOException _) {
                return Optional.empty();
            }
            String[] fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
            if (fields.length <= START_TICKS) {
                return Optional.empty();
            }
            // A zombie holds its files until its last thread has ended, and in a container it may never be reaped.
            boolean ended = fields[STATE].matches("[ZX]") && Integer.parseInt(fields[THREADS]) <= 1;
            return ended
                    ? Optional.empty()
                    : Optional.of(new Stat(pid, fields[STATE].equals("T"), fields[START_TICKS]));
        }
    }
}
