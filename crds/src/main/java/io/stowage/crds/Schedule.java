package io.stowage.crds;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** When a policy takes snapshots: a period such as {@code 1h}, five cron fields, or {@code never}. */
public final class Schedule {
    private static final String MINUTE = "[0-5]?[0-9]";
    private static final String HOUR = "([01]?[0-9]|2[0-3])";
    private static final String DAY = "(0?[1-9]|[12][0-9]|3[01])";
    private static final String MONTH = "(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)";
    private static final String WEEKDAY = "(0?[0-7]|sun|mon|tue|wed|thu|fri|sat)";
    private static final String MINUTES = "([*?]|" + MINUTE + "(-" + MINUTE + ")?)(/(0?[1-9]|[1-5][0-9]))?";
    private static final String HOURS = "([*?]|" + HOUR + "(-" + HOUR + ")?)(/(0?[1-9]|1[0-9]|2[0-3]))?";
    private static final String DAYS = "([*?]|" + DAY + "(-" + DAY + ")?)(/" + DAY + ")?";
    private static final String MONTHS = "([*?]|" + MONTH + "(-" + MONTH + ")?)(/(0?[1-9]|1[0-2]))?";
    private static final String WEEKDAYS = "([*?]|" + WEEKDAY + "(-" + WEEKDAY + ")?)(/0?[1-7])?";
    private static final String CRON = MINUTES + "(," + MINUTES + ")*\\s+" + HOURS + "(," + HOURS + ")*\\s+" + DAYS
            + "(," + DAYS + ")*\\s+" + MONTHS + "(," + MONTHS + ")*\\s+" + WEEKDAYS + "(," + WEEKDAYS + ")*";

    // With these, the API server refuses what parse() would.
    static final String FORM_RULE = "self.matches(r'(?i)^\\s*((cron_)?tz=\\S+\\s+)?(never|(@every\\s+)?"
            + Durations.COMPOUND + "|@(hourly|daily|midnight|weekly|monthly|yearly|annually)|" + CRON + ")\\s*$')";
    static final String FORM =
            "must be a period such as 15m, 6h, 1d or @every 24h, five cron fields such as '30 2 * * *', or never";
    static final String DATE_RULE =
            "!self.matches(r'(?i)\\s((30|31|30,31|30-31)\\s+(0?2|feb)|31\\s+(0?[2469]|11|feb|apr|jun|sep|nov)(,(0?[2469]|11|feb|apr|jun|sep|nov))*)\\s+[*?]\\s*$')";
    static final String ZONE_RULE =
            "!self.contains('=') || !self.contains('=Local') && timestamp('2000-01-01T00:00:00Z').getHours(self.find(r'=\\S+').substring(1)) >= 0";
    static final String ZONE = "the time zone must be a name such as Europe/Berlin";

    private static final Pattern RANGE = Pattern.compile("(\\w+)-(\\w+)(?:/([0-9]+))?");
    private static final Pattern ZONE_PREFIX = Pattern.compile("(?i)(?:cron_)?tz=(\\S+)\\s+(.*)");
    private static final Map<String, String> NICKNAMES = Map.of(
            "@hourly",
            "0 * * * *",
            "@daily",
            "0 0 * * *",
            "@midnight",
            "0 0 * * *",
            "@weekly",
            "0 0 * * 0",
            "@monthly",
            "0 0 1 * *",
            "@yearly",
            "0 0 1 1 *",
            "@annually",
            "0 0 1 1 *");

    private final Function<Instant, Optional<Instant>> next;

    private Schedule(Function<Instant, Optional<Instant>> next) {
        this.next = next;
    }

    /** Throws an {@link IllegalArgumentException} that says what is allowed. */
    public static Schedule parse(String text) {
        return parse(text, "");
    }

    /** Cron fields are read in the zone of a prefix such as {@code CRON_TZ=Asia/Tokyo}, else in the given one, else in UTC. */
    public static Schedule parse(String text, String timeZone) {
        Matcher prefix = ZONE_PREFIX.matcher(text.strip());
        ZoneId zone = zone(prefix.matches() ? prefix.group(1) : timeZone);
        String plain = (prefix.matches() ? prefix.group(2) : text.strip())
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^@every\\s+", "")
                .replace('?', '*');
        if (plain.matches(Durations.COMPOUND_PATTERN)) {
            Optional<Long> period = Durations.parseCompound(plain).map(Duration::toSeconds);
            // Multiples of the period, so that the times do not drift.
            return new Schedule(last ->
                    period.map(seconds -> Instant.ofEpochSecond((last.getEpochSecond() / seconds + 1) * seconds)));
        }
        try {
            CronParser parser = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
            ExecutionTime times =
                    ExecutionTime.forCron(parser.parse(withoutRanges(NICKNAMES.getOrDefault(plain, plain)))
                            .validate());
            Schedule schedule =
                    new Schedule(last -> times.nextExecution(last.atZone(zone)).map(ZonedDateTime::toInstant));
            if (schedule.after(Instant.EPOCH).isEmpty()) {
                throw new IllegalArgumentException("that time never comes");
            }
            return schedule;
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("the schedule " + FORM + ", not '" + text + "'", e);
        }
    }

    /** The library refuses a range that wraps round, such as {@code 22-2} or {@code sun-thu}. It takes the same times as a list. */
    private static String withoutRanges(String cron) {
        String[] fields = cron.split("\\s+", -1);
        if (!cron.matches(CRON)) {
            return cron;
        }
        return String.join(
                " ",
                listed(fields[0], 0, 60, List.of()),
                listed(fields[1], 0, 24, List.of()),
                listed(fields[2], 1, 31, List.of()),
                listed(
                        fields[3],
                        1,
                        12,
                        List.of("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
                listed(fields[4], 0, 7, List.of("sun", "mon", "tue", "wed", "thu", "fri", "sat")));
    }

    private static String listed(String field, int first, int count, List<String> names) {
        ToIntFunction<String> number =
                text -> names.contains(text) ? first + names.indexOf(text) : Integer.parseInt(text);
        return RANGE.matcher(field).replaceAll(range -> {
            int from = number.applyAsInt(range.group(1));
            int to = number.applyAsInt(range.group(2));
            int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
            return IntStream.iterate(from, at -> at <= (to < from ? to + count : to), at -> at + step)
                    .mapToObj(at -> Integer.toString(first + (at - first) % count))
                    .distinct()
                    .collect(Collectors.joining(","));
        });
    }

    private static ZoneId zone(String name) {
        try {
            return name.isEmpty() ? ZoneOffset.UTC : ZoneId.of(name, ZoneId.SHORT_IDS);
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(ZONE + ", not '" + name + "'", e);
        }
    }

    /** The first time after that one. Empty for {@code never}. */
    public Optional<Instant> after(Instant last) {
        return next.apply(last);
    }
}
