package io.stowage.cli;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Formats a log event as exactly one line, even if its message or exception has line breaks. */
final class LogLine extends LayoutBase<ILoggingEvent> {
    enum Format {
        TEXT,
        JSON
    }

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT)
            .withZone(ZoneId.systemDefault());
    /** In these packages, a message that starts with a name and a colon is about that volume. */
    private static final Pattern ABOUT_VOLUMES = Pattern.compile("io\\.stowage\\.(volume|node|backup)\\..*");

    private static final Pattern VOLUME = Pattern.compile("(?:[Vv]olume|commit of) \\{}");
    private static final Pattern POOL = Pattern.compile("[Pp]ool \\{}");

    private final Format format;

    LogLine(Format format) {
        this.format = format;
    }

    @Override
    public String doLayout(ILoggingEvent event) {
        String time = TIME.format(event.getInstant());
        String logger = event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
        String message = Objects.requireNonNullElse(event.getFormattedMessage(), "");
        Optional<String> trace = Optional.ofNullable(event.getThrowableProxy())
                .map(thrown -> ThrowableProxyUtil.asString(thrown).strip());
        if (format == Format.TEXT) {
            String text = message
                    + trace.map(lines -> " | " + lines.replaceAll("\\R\\s*", " | "))
                            .orElse("");
            return time + " " + (event.getLevel() + " ").substring(0, 5) + " " + logger + ": " + escape(text, "")
                    + "\n";
        }
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("time", time);
        fields.put("level", event.getLevel().toString());
        fields.put("logger", logger);
        volume(event).ifPresent(name -> fields.put("volume", name));
        argumentAt(POOL, event).ifPresent(name -> fields.put("pool", name));
        fields.put("message", message);
        trace.ifPresent(lines -> fields.put("exception", lines));
        return fields.entrySet().stream()
                .map(field -> '"' + field.getKey() + "\":\"" + escape(field.getValue(), "\"\\") + '"')
                .collect(Collectors.joining(",", "{", "}\n"));
    }

    private static Optional<String> volume(ILoggingEvent event) {
        return ABOUT_VOLUMES.matcher(event.getLoggerName()).matches()
                        && template(event).startsWith("{}: ")
                ? argument(event, 0)
                : argumentAt(VOLUME, event);
    }

    private static Optional<String> argumentAt(Pattern place, ILoggingEvent event) {
        Matcher found = place.matcher(template(event));
        return found.find()
                ? argument(event, template(event).substring(0, found.start()).split("\\{}", -1).length - 1)
                : Optional.empty();
    }

    private static String template(ILoggingEvent event) {
        return Objects.requireNonNullElse(event.getMessage(), "");
    }

    private static Optional<String> argument(ILoggingEvent event, int index) {
        Object[] arguments = event.getArgumentArray();
        return arguments == null || index >= arguments.length
                ? Optional.empty()
                : Optional.of(String.valueOf(arguments[index]));
    }

    /** Escapes control characters as JSON does, so that text from a peer or a user cannot forge a log line. */
    private static String escape(String text, String quoted) {
        StringBuilder line = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); at++) {
            char letter = text.charAt(at);
            if (letter == '\n') {
                line.append("\\n");
            } else if (Character.isISOControl(letter) || letter == '\u2028' || letter == '\u2029') {
                line.append("\\u%04x".formatted((int) letter));
            } else {
                line.append(quoted.indexOf(letter) < 0 ? "" : "\\").append(letter);
            }
        }
        return line.toString();
    }
}
