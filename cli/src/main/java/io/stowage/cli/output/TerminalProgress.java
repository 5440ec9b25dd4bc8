package io.stowage.cli.output;

import io.stowage.admin.Progress;
import java.io.Console;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Optional;

/**
 * Shows progress on standard error. On a terminal it rewrites one line; otherwise it prints a line every few seconds.
 */
public final class TerminalProgress implements Progress {
    private static final Duration TERMINAL_INTERVAL = Duration.ofMillis(100);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(3);
    private static final int TERMINAL_COLUMNS_MAX = 79;
    private static final String CLEAR_LINE = "\r\033[K";

    private final PrintWriter err;
    private final boolean terminal = hasTerminal();
    private long shownAtNanos = System.nanoTime();
    private String shown = "";

    public TerminalProgress(PrintWriter err) {
        this.err = err;
    }

    /** Work that ends quickly prints nothing. */
    @Override
    public synchronized void update(String text) {
        long now = System.nanoTime();
        if (text.equals(shown) || now - shownAtNanos < (terminal ? TERMINAL_INTERVAL : LOG_INTERVAL).toNanos()) {
            return;
        }
        shown = text;
        shownAtNanos = now;
        err.print(
                terminal ? CLEAR_LINE + text.substring(0, Math.min(text.length(), TERMINAL_COLUMNS_MAX)) : text + "\n");
        err.flush();
    }

    @Override
    public synchronized void close() {
        if (terminal && !shown.isEmpty()) {
            err.print(CLEAR_LINE);
            err.flush();
        }
        shown = "";
    }

    public static boolean hasTerminal() {
        return Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent();
    }
}
