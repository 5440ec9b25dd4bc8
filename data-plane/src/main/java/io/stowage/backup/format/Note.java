package io.stowage.backup.format;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A fact about one backup, told by the name of an empty object. So one listing tells a pruner what it would otherwise have to read
 * from thousands of manifests.
 */
public record Note(String backupId, Kind kind, String detail) {
    private static final Pattern NAME =
            Pattern.compile("(" + BackupName.ID + ")\\.(base|full|removed|damaged|held)(?:\\.([-0-9a-f.]{1,80}))?");
    private static final Pattern HOLD = Pattern.compile("([0-9]{1,12})\\.([-0-9a-f]+)");

    /** A hold that ends later than this comes from a wrong clock, and is ignored. */
    private static final Duration HOLD_MAX = Duration.ofDays(1);

    public enum Kind {
        /** An attempt at the backup shares objects with the backup in the detail, and with no other. */
        BASE,
        /** An attempt at the backup shares no objects. */
        FULL,
        /** The backup is being removed. Any note without its manifest tells that there is garbage. */
        REMOVED,
        /** A verification has found damage, so the next backup shares nothing with it. */
        DAMAGED,
        /** A restore reads the backup. The detail is the end of the hold, in seconds since 1970, and the holder's UUID. */
        HELD
    }

    public static Note of(String backupId, Kind kind) {
        return new Note(backupId, kind, "");
    }

    public static Note hold(String backupId, Instant end, String holder) {
        return new Note(backupId, Kind.HELD, end.getEpochSecond() + "." + holder);
    }

    /** Empty for a name that is not a note's. */
    public static Optional<Note> parse(String name) {
        Matcher parts = NAME.matcher(name);
        return parts.matches()
                ? Optional.of(new Note(
                        parts.group(1),
                        Kind.valueOf(parts.group(2).toUpperCase(Locale.ROOT)),
                        Objects.requireNonNullElse(parts.group(3), "")))
                : Optional.empty();
    }

    public String key(Series series) {
        return series.notes() + backupId + "." + kind.name().toLowerCase(Locale.ROOT)
                + (detail.isEmpty() ? "" : "." + detail);
    }

    public boolean holdsAt(Instant now) {
        Matcher hold = HOLD.matcher(detail);
        if (kind != Kind.HELD || !hold.matches()) {
            return false;
        }
        Instant end = Instant.ofEpochSecond(Long.parseLong(hold.group(1)));
        return end.isAfter(now) && end.isBefore(now.plus(HOLD_MAX));
    }

    public boolean heldBy(String holder) {
        return kind == Kind.HELD && detail.endsWith("." + holder);
    }
}
