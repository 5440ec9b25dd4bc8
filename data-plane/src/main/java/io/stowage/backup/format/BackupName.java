package io.stowage.backup.format;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names one backup. Ids rise within a series. An id is the time of its snapshot, unless {@link BackupIds} had to raise
 * it.
 */
public record BackupName(Series series, String id) {
    public static final String ID = "[0-9]{8}-[0-9]{6}-[0-9]{3}";

    private static final DateTimeFormatter ID_FORMAT =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss-SSS").withZone(ZoneOffset.UTC);
    private static final Pattern KEY = Pattern.compile(
            Series.MANIFESTS + "(" + Series.NAME + ")/(" + Series.UUID + ")/(" + Series.NAME + ")/(" + ID + ")");

    public static BackupName of(Series series, Instant takenAt) {
        return new BackupName(series, ID_FORMAT.format(takenAt));
    }

    /** Empty for a key that is not a manifest's. */
    public static Optional<BackupName> ofKey(String key) {
        Matcher parts = KEY.matcher(key);
        try {
            return parts.matches()
                    ? Optional.of(of(
                                    new Series(parts.group(1), parts.group(2), parts.group(3)),
                                    ID_FORMAT.parse(parts.group(4), Instant::from)))
                            .filter(name -> name.key().equals(key))
                    : Optional.empty();
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }

    public String key() {
        return series.manifests() + id;
    }

    public Instant takenAt() {
        return ID_FORMAT.parse(id, Instant::from);
    }

    public boolean after(String otherId) {
        return id.compareTo(otherId) > 0;
    }
}
