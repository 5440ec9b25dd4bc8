package io.stowage.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.stowage.admin.UserError;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/** Logs go to standard error, at the level in {@code STOWAGE_LOG}. Set up in code, since parsing XML slows a start. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static volatile Level defaultLevel = Level.WARN;

    private static volatile LogLine.Format format = LogLine.Format.TEXT;

    private static volatile boolean queued;

    /** Throws a {@link UserError} for a format that it doesn't know. */
    static void setUp(boolean server) {
        String wanted = Objects.requireNonNullElse(System.getenv("STOWAGE_LOG_FORMAT"), "")
                .strip();
        format = switch (wanted.toLowerCase(Locale.ROOT)) {
            case "", "text" -> LogLine.Format.TEXT;
            case "json" -> LogLine.Format.JSON;
            default -> throw new UserError("STOWAGE_LOG_FORMAT must be text or json, not '" + wanted + "'");
        };
        if (server) {
            queueStandardError();
            JdkLogs.redirect();
            Thread.setDefaultUncaughtExceptionHandler((thread, error) ->
                    LoggerFactory.getLogger(Main.class).error("the thread {} failed", thread.getName(), error));
        }
        defaultLevel = server ? Level.INFO : Level.WARN;
        // gRPC logs through java.util.logging.
        System.setProperty("java.util.logging.SimpleFormatter.format", "%1$tFT%1$tT.%1$tL%1$tz %4$s %3$s: %5$s%6$s%n");
    }

    private static void queueStandardError() {
        LogQueue queue = LogQueue.start(new FileOutputStream(FileDescriptor.err), Logging::dropNotice);
        System.setErr(new PrintStream(queue, false, StandardCharsets.UTF_8));
        Runtime.getRuntime().addShutdownHook(new Thread(queue::exiting, "log-exit"));
        queued = true;
    }

    private static byte[] dropNotice(long lines) {
        LoggingEvent event = new LoggingEvent();
        event.setInstant(Instant.now());
        event.setLevel(Level.WARN);
        event.setLoggerName(Logging.class.getName());
        event.setMessage(lines + " lines were dropped, because the log was not read");
        return new LogLine(format).doLayout(event).getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setContext(context);
        encoder.setLayout(new LogLine(format));
        encoder.setCharset(StandardCharsets.UTF_8);
        encoder.start();

        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.setImmediateFlush(!queued);
        appender.start();

        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.addAppender(appender);
        root.setLevel(defaultLevel);
        context.getLogger("io.stowage").setLevel(Level.toLevel(System.getenv("STOWAGE_LOG"), defaultLevel));
        // fabric8 warns of every alpha API version, ours included. Its other logs are for servers only: a command
        // reports the same failures in its own words.
        context.getLogger("io.fabric8.kubernetes.client.dsl.internal.VersionUsageUtils")
                .setLevel(Level.OFF);
        context.getLogger("io.fabric8").setLevel(defaultLevel.equals(Level.WARN) ? Level.OFF : defaultLevel);
        context.getLogger("io.javaoperatorsdk").setLevel(Level.WARN);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
