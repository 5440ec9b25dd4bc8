package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;

/** A snapshot that a policy took. Its annotations are the policy's state, from which the policy's status is derived. */
record PolicySnapshot(BlockSnapshot resource) {
    private static final String PREFIX = "backup.stowage.io/";
    static final String VOLUME_ID = PREFIX + "volume-id";
    static final String SEQUENCE = PREFIX + "sequence";
    static final String ASKED_AT = PREFIX + "asked-at";
    /** The policy's uptime when it asked for the snapshot. Version 0.1.0 did not write it. */
    static final String UPTIME = PREFIX + "uptime-millis";

    static final String REQUEST = PREFIX + "request";
    /** The id of its backup. */
    static final String BACKUP = PREFIX + "backup";
    /** When its copying ended, with a backup or skipped. */
    static final String ENDED_AT = PREFIX + "ended-at";

    static final String BYTES = PREFIX + "bytes";
    static final String PROBLEM = PREFIX + "problem";
    static final String CLOCK_PROBLEM = PREFIX + "clock-problem";

    static String name(String policy, String volumeId, long sequence) {
        return policy + "-" + volumeId.substring(volumeId.lastIndexOf('-') + 1) + "-" + sequence;
    }

    static BlockSnapshot of(BackupPolicy policy, BlockVolume volume, long sequence, Instant now, long uptimeMillis) {
        BlockSnapshot snapshot = BlockSnapshot.of(name(policy.name(), volume.volumeId(), sequence), volume.name());
        snapshot.getMetadata().setLabels(Map.of(BackupMarks.POLICY, policy.name()));
        BackupMarks.set(snapshot, VOLUME_ID, volume.volumeId());
        BackupMarks.set(snapshot, SEQUENCE, Long.toString(sequence));
        BackupMarks.set(snapshot, ASKED_AT, now.toString());
        BackupMarks.set(snapshot, UPTIME, Long.toString(uptimeMillis));
        BackupMarks.set(snapshot, REQUEST, policy.getSpec().request());
        return snapshot;
    }

    String get(String annotation) {
        return Names.annotation(resource, annotation);
    }

    long number(String annotation) {
        return get(annotation).matches("[0-9]{1,18}") ? Long.parseLong(get(annotation)) : 0;
    }

    /** Empty if the annotation is malformed. The policy leaves such a snapshot alone. */
    Optional<Instant> askedAt() {
        try {
            return Optional.of(Instant.parse(get(ASKED_AT)));
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }

    Optional<Long> uptimeMillis() {
        return get(UPTIME).matches("[0-9]{1,15}") ? Optional.of(number(UPTIME)) : Optional.empty();
    }

    /** Whether the snapshot was taken, and of the right volume: another volume may have got that name meanwhile. */
    boolean taken() {
        return !resource.failed()
                && !resource.status().takenAt().isEmpty()
                && resource.status().volumeId().equals(get(VOLUME_ID));
    }

    boolean pending() {
        return !resource.failed() && resource.status().takenAt().isEmpty();
    }

    boolean ended() {
        return !get(ENDED_AT).isEmpty();
    }

    boolean copied() {
        return !get(BACKUP).isEmpty();
    }

    /** In whole MiB, so that a waiting command sees each step as progress. */
    String activity() {
        return "copying " + resource.name() + (number(BYTES) == 0 ? "" : ", " + (number(BYTES) >> 20) + "Mi read");
    }

    String task() {
        return "policy:" + BackupMarks.policy(resource) + "/" + resource.name();
    }
}
