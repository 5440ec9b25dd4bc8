package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Describes one complete backup. It is the last object written, and the first removed. */
public final class Manifest {
    static final int BYTES_MAX = 8 << 20;

    private static final String MAGIC = "stowage-backup ";
    private static final int VERSION = 1;
    private static final Pattern FIRST_LINE = Pattern.compile(MAGIC + "([0-9]{1,9})\n");
    private static final Pattern FIELD = Pattern.compile("([a-z-]+):(?: ([ -~]*))?");
    private static final String CHECKSUM_FIELD = "sha256: ";
    private static final int CHECKSUM_LINE_BYTES = CHECKSUM_FIELD.length() + 64 + 1;

    private final BackupName name;
    private final Origin origin;
    private final Moment moment;
    final Layout layout;
    /** The index of each page that holds data. */
    final SortedMap<Integer, Blob> pages;

    /**
     * What the volume was. Text that is not known is empty.
     *
     * @param claim NAMESPACE/NAME
     */
    public record Origin(String snapshotId, String filesystem, String claim) {
        public Origin {
            if (!FIELD.matcher("text: " + snapshotId + filesystem + claim).matches()) {
                throw new IllegalArgumentException("a manifest's fields must be printable ASCII");
            }
        }
    }

    /**
     * When the snapshot was taken, in three ways. Version 0.1.0 wrote only the first.
     *
     * @param takenAt by a wall clock, which may have been wrong
     * @param serial rises with each snapshot of a volume; zero if it is not known
     * @param policyUptimeMillis grows no faster than true time, and starts again with a new policy
     */
    public record Moment(Instant takenAt, long serial, OptionalLong policyUptimeMillis) {
        static Moment dated(Instant takenAt) {
            return new Moment(takenAt, 0, OptionalLong.empty());
        }
    }

    Manifest(BackupName name, Origin origin, Moment moment, Layout layout, SortedMap<Integer, Blob> pages) {
        this.name = name;
        this.origin = origin;
        this.moment = moment;
        this.layout = layout;
        this.pages = pages;
    }

    public BackupName name() {
        return name;
    }

    public Origin origin() {
        return origin;
    }

    public Moment moment() {
        return moment;
    }

    public long sizeBytes() {
        return layout.sizeBytes();
    }

    byte[] encode() {
        Series series = name.series();
        OptionalLong uptime = moment.policyUptimeMillis();
        String body = MAGIC + VERSION + "\n"
                + field("volume", series.volumeName())
                + field("volume-id", series.volumeId())
                + field("policy", series.policy())
                + field("id", name.id())
                + field("taken-at", moment.takenAt())
                + (moment.serial() == 0 ? "" : field("snapshot-serial", moment.serial()))
                + (uptime.isEmpty() ? "" : field("policy-uptime-millis", uptime.getAsLong()))
                + field("snapshot-id", origin.snapshotId())
                + field("filesystem", origin.filesystem())
                + field("claim", origin.claim())
                + field("size-bytes", layout.sizeBytes())
                + field("chunk-bytes", layout.chunkBytes())
                + field("page-chunks", layout.pageChunks())
                + "\n" + Blob.format(pages);
        return (body + checksumLine(body)).getBytes(ISO_8859_1);
    }

    private static String field(String name, Object value) {
        return (name + ": " + value).strip() + "\n";
    }

    private static String checksumLine(String body) {
        return CHECKSUM_FIELD + Blob.sha256(body.getBytes(ISO_8859_1)) + "\n";
    }

    /** Throws an IllegalArgumentException whose message continues "the object NAME ...". */
    static Manifest decode(BackupName name, byte[] bytes) {
        String text = new String(bytes, ISO_8859_1);
        String body = text.substring(0, Math.max(0, text.length() - CHECKSUM_LINE_BYTES));
        Matcher first = FIRST_LINE.matcher(body);
        if (!text.endsWith(checksumLine(body)) || !first.lookingAt()) {
            throw new IllegalArgumentException("is damaged: it does not match its checksum");
        }
        if (Integer.parseInt(first.group(1)) != VERSION) {
            throw new IllegalArgumentException(
                    "has format " + first.group(1) + ", and this Stowage reads format " + VERSION + ": upgrade it");
        }
        try {
            return parse(name, body.substring(first.end()));
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new IllegalArgumentException("is damaged: " + e.getMessage(), e);
        }
    }

    private static Manifest parse(BackupName name, String body) {
        int gap = body.indexOf("\n\n");
        Map<String, String> fields = new HashMap<>();
        body.substring(0, Math.max(0, gap))
                .lines()
                .map(FIELD::matcher)
                .filter(Matcher::matches)
                .forEach(field -> fields.put(field.group(1), field.group(2) == null ? "" : field.group(2)));
        Series series = name.series();
        Map<String, String> identity = Map.of(
                "volume",
                series.volumeName(),
                "volume-id",
                series.volumeId(),
                "policy",
                series.policy(),
                "id",
                name.id());
        if (!fields.entrySet().containsAll(identity.entrySet())) {
            throw new IllegalArgumentException("it describes another backup");
        }
        Layout layout = new Layout(
                Long.parseLong(fields.getOrDefault("size-bytes", "0")),
                Integer.parseInt(fields.getOrDefault("chunk-bytes", "0")),
                Integer.parseInt(fields.getOrDefault("page-chunks", "0")));
        Origin origin = new Origin(
                fields.getOrDefault("snapshot-id", ""),
                fields.getOrDefault("filesystem", ""),
                fields.getOrDefault("claim", ""));
        String uptime = fields.get("policy-uptime-millis");
        Moment moment = new Moment(
                Instant.parse(fields.getOrDefault("taken-at", name.takenAt().toString())),
                Long.parseLong(fields.getOrDefault("snapshot-serial", "0")),
                uptime == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(uptime)));
        return new Manifest(name, origin, moment, layout, Blob.parse(body.substring(gap + 2), layout.pages()));
    }
}
