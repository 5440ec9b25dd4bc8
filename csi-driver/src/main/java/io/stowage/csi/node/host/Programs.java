package io.stowage.csi.node.host;

import io.grpc.Status;
import io.stowage.csi.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs programs, each with a timeout. All disk I/O goes through here too. On a paused disk it can be neither
 * interrupted nor killed, and a stuck child process can be abandoned where a thread of ours could not.
 */
public class Programs {
    static final Duration QUICK = Duration.ofSeconds(60);
    public static final Duration LONG = Duration.ofMinutes(10);
    private static final int OUTPUT_BYTES_MAX = 256 << 10;
    private static final int MESSAGE_CHARS_MAX = 400;

    /** By subject: the program that was killed for being late, and may still be stuck in the kernel. */
    private final Map<String, Process> stuck = new ConcurrentHashMap<>();

    /**
     * A program to run.
     *
     * @param subject what the program works on, if it can get stuck there; else empty
     */
    public record Command(List<String> arguments, Duration timeout, String subject, String input) {
        public static Command of(String... arguments) {
            return of(List.of(arguments));
        }

        public static Command of(List<String> arguments) {
            return new Command(arguments, QUICK, "", "");
        }

        public Command within(Duration timeout) {
            return new Command(arguments, timeout, subject, input);
        }

        public Command on(String subject) {
            return new Command(arguments, timeout, subject, input);
        }

        public Command reading(String input) {
            return new Command(arguments, timeout, subject, input);
        }

        /** Without the arguments of nsenter or env. */
        String name() {
            return switch (arguments.getFirst()) {
                case "nsenter" -> arguments.get(arguments.indexOf("--") + 1);
                case "env" ->
                    arguments.stream()
                            .skip(1)
                            .filter(argument -> !argument.contains("="))
                            .findFirst()
                            .orElseThrow();
                default -> arguments.getFirst();
            };
        }

        /** Without the input, which may be a passphrase. */
        @Override
        public String toString() {
            return String.join(" ", arguments);
        }
    }

    /**
     * How a program ended.
     *
     * @param output standard output, a character for each byte
     */
    public record Result(Command command, int status, String output, String errors) {
        public byte[] bytes() {
            return output.getBytes(StandardCharsets.ISO_8859_1);
        }

        public Result orThrow() {
            if (status != 0) {
                throw new Refusal(Status.Code.INTERNAL, describe());
            }
            return this;
        }

        public String describe() {
            String text = (errors.isBlank() ? output : errors).strip().replaceAll("[\\s\\p{Cntrl}]+", " ");
            return command.name() + " ended with status " + status + ": "
                    + text.substring(0, Math.min(text.length(), MESSAGE_CHARS_MAX));
        }
    }

    /**
     * Runs the program to its end, whatever its status.
     *
     * @throws Refusal if the program cannot start or times out
     */
    public Result run(Command command) {
        return start(command).await();
    }

    /** Throws a {@link Refusal} if the program cannot start. */
    public final Running start(Command command) {
        stuck.values().removeIf(process -> !process.isAlive());
        // Refuse while a killed program is stuck: its writes could land after ours, and retries would pile up.
        if (stuck.containsKey(command.subject())) {
            throw Refusal.unavailable("an earlier program still waits for I/O on " + command.subject());
        }
        return new Running(command);
    }

    /** A program that has been started. */
    public final class Running {
        private final Command command;
        private final Process process;
        private final Future<String> output;
        private final Future<String> errors;

        private Running(Command command) {
            this.command = command;
            process = spawn(command);
            output = collect(process.getInputStream());
            errors = collect(process.getErrorStream());
            feed(process, command.input());
        }

        /** Throws a {@link Refusal} if the program times out. */
        public Result await() {
            try {
                if (!process.waitFor(command.timeout())) {
                    throw abandon(process, command);
                }
                long seconds = QUICK.toSeconds();
                return new Result(
                        command,
                        process.exitValue(),
                        output.get(seconds, TimeUnit.SECONDS),
                        errors.get(seconds, TimeUnit.SECONDS));
            } catch (InterruptedException _) {
                process.toHandle().destroyForcibly();
                throw Refusal.interrupted();
            } catch (ExecutionException | TimeoutException e) {
                throw new Refusal(Status.Code.INTERNAL, "cannot read the output of " + command.name() + ": " + e);
            }
        }

        /** Waits only so long for its end, since on a paused disk it outlives the signal. */
        public void kill(Duration timeout) {
            process.toHandle().destroyForcibly();
            Polls.until(timeout, () -> !process.isAlive());
        }
    }

    public final Result check(Command command) {
        return run(command).orThrow();
    }

    private Refusal abandon(Process process, Command command) {
        process.toHandle().destroyForcibly();
        if (!command.subject().isEmpty()) {
            stuck.put(command.subject(), process);
        }
        return Refusal.unavailable(
                command.name() + " did not end within " + command.timeout().toSeconds() + " s"
                        + (command.subject().isEmpty() ? "" : "; I/O on " + command.subject() + " may be paused"));
    }

    static Process spawn(Command command) {
        ProcessBuilder builder = new ProcessBuilder(command.arguments());
        builder.environment().put("LC_ALL", "C");
        try {
            return builder.start();
        } catch (IOException e) {
            throw new Refusal(Status.Code.INTERNAL, "cannot start " + command.name() + ": " + e.getMessage());
        }
    }

    /** Inputs are at most one block, which a pipe always takes at once. */
    private static void feed(Process process, String input) {
        try (OutputStream stream = process.getOutputStream()) {
            stream.write(input.getBytes(StandardCharsets.ISO_8859_1));
        } catch (IOException _) {
            // The program has ended without reading, and its status says why.
        }
    }

    private static Future<String> collect(InputStream stream) {
        FutureTask<String> task = new FutureTask<>(() -> {
            try (stream) {
                byte[] bytes = stream.readNBytes(OUTPUT_BYTES_MAX);
                stream.transferTo(OutputStream.nullOutputStream());
                return new String(bytes, StandardCharsets.ISO_8859_1);
            }
        });
        Thread.ofPlatform().name("program-output").daemon().start(task);
        return task;
    }
}
