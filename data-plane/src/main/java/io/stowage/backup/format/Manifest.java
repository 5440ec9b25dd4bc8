package io.stowage.backup.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SortedMap;

/**
 * Describes one complete backup. It is the last object written, and the first removed.
 *
 * @param fullId the full backup from which it descends; empty in format 1
 * @param pages the index of each page that holds data
 */
public record Manifest(
        BackupName name,
        int format,
        Seal seal,
        Origin origin,
        Moment moment,
        Layout layout,
        String fullId,
        SortedMap<Integer, Blob> pages) {
    public static final int BYTES_MAX = 8 << 20;
    private static final String KIND = "stowage-backup";

    /**
     * What the volume was. Text that is not known is empty.
     *
     * @param claim NAMESPACE/NAME
     * @param group the group of snapshots that were taken at one instant with this one
     */
    public record Origin(String snapshotId, String filesystem, String claim, String group) {
        public Origin {
            if (!(snapshotId + filesystem + claim + group).matches("[ -~]*")) {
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
        public static Moment dated(Instant takenAt) {
            return new Moment(takenAt, 0, OptionalLong.empty());
        }
    }

    /** Finds the seal that an encrypted manifest names. */
    public interface Seals {
        Seal withKey(String keyId) throws IOException;
    }

    public long sizeBytes() {
        return layout.sizeBytes();
    }

    public boolean encrypted() {
        return !seal.keyId().isEmpty();
    }

    /** An encrypted manifest is the plain one inside another, which shows only the format and the key's id. */
    public byte[] encode() {
        Map<String, String> fields = identity(name);
        fields.put("taken-at", moment.takenAt().toString());
        if (moment.serial() != 0) {
            fields.put("snapshot-serial", Long.toString(moment.serial()));
        }
        moment.policyUptimeMillis().ifPresent(millis -> fields.put("policy-uptime-millis", Long.toString(millis)));
        fields.put("snapshot-id", origin.snapshotId());
        fields.put("filesystem", origin.filesystem());
        fields.put("claim", origin.claim());
        fields.put("group", origin.group());
        fields.put("size-bytes", Long.toString(layout.sizeBytes()));
        fields.put("chunk-bytes", Integer.toString(layout.chunkBytes()));
        fields.put("page-chunks", Integer.toString(layout.pageChunks()));
        fields.put("full-id", fullId);
        byte[] plain = new TextObject(format, fields, Blob.format(pages)).encode(KIND);
        if (!encrypted()) {
            return plain;
        }
        String sealed = Base64.getEncoder().encodeToString(seal.seal(name.key(), 0, plain));
        return new TextObject(format, Map.of("key", seal.keyId()), sealed + "\n").encode(KIND);
    }

    public static Manifest decode(BackupName name, byte[] bytes, Seals seals) throws IOException {
        TextObject text = TextObject.decode(KIND, bytes);
        Seal seal = Seal.PLAIN;
        if (!text.field("key").isEmpty()) {
            if (!text.field("key").matches(KeyFile.ID)) {
                throw new IllegalArgumentException("is damaged: it names no key file");
            }
            seal = seals.withKey(text.field("key"));
            text = TextObject.decode(KIND, seal.open(name.key(), 0, ByteBuffer.wrap(sealedIn(text))));
        }
        try {
            return parse(name, seal, text);
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new IllegalArgumentException("is damaged: " + e.getMessage(), e);
        }
    }

    private static byte[] sealedIn(TextObject text) {
        try {
            return Base64.getDecoder().decode(text.table().strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("is damaged: " + e.getMessage(), e);
        }
    }

    private static Manifest parse(BackupName name, Seal seal, TextObject text) {
        Map<String, String> fields = text.fields();
        if (!fields.entrySet().containsAll(identity(name).entrySet())) {
            throw new IllegalArgumentException("it describes another backup");
        }
        Layout layout = new Layout(
                Long.parseLong(text.field("size-bytes")),
                Integer.parseInt(text.field("chunk-bytes")),
                Integer.parseInt(text.field("page-chunks")));
        if (text.format() > 1
                && (layout.chunkBytes() != Layout.BLOCK_BYTES
                        || !text.field("full-id").matches(BackupName.ID))) {
            throw new IllegalArgumentException("its fields are invalid");
        }
        Origin origin = new Origin(
                text.field("snapshot-id"), text.field("filesystem"), text.field("claim"), text.field("group"));
        String uptime = text.field("policy-uptime-millis");
        Moment moment = new Moment(
                Instant.parse(fields.getOrDefault("taken-at", name.takenAt().toString())),
                Long.parseLong(fields.getOrDefault("snapshot-serial", "0")),
                uptime.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(uptime)));
        return new Manifest(
                name,
                text.format(),
                seal,
                origin,
                moment,
                layout,
                text.field("full-id"),
                Blob.parse(text.table(), layout.pages()));
    }

    private static Map<String, String> identity(BackupName name) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("volume", name.series().volumeName());
        fields.put("volume-id", name.series().volumeId());
        fields.put("policy", name.series().policy());
        fields.put("id", name.id());
        return fields;
    }
}
