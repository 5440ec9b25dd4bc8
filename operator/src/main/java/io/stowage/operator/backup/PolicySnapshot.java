package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import io.stowage.crds.PolicyClock;
import io.stowage.crds.SnapshotGroup;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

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

    /** How many snapshots in a row have failed just before this one. */
    static final String RETRIES = PREFIX + "retries";

    /** When the volume's backups were last verified, and the damage that was found. A new snapshot takes over both. */
    static final String VERIFIED_AT = PREFIX + "verified-at";

    static final String DAMAGE = PREFIX + "damage";
    static final String VERIFY_PROBLEM = PREFIX + "verify-problem";

    /** On the newest snapshot of a deleted volume: whether the objects of an unfinished backup are removed. */
    static final String CLEANED = PREFIX + "cleaned";

    static final String BACKUP_LANE = "policy:";
    static final String VERIFY_LANE = "verify:";
    static final String CLEAN_UP_LANE = "clean-up:";

    static String name(String policy, String volumeId, long sequence) {
        return policy + "-" + volumeId.substring(volumeId.lastIndexOf('-') + 1) + "-" + sequence;
    }

    static BlockSnapshot of(
            BackupPolicy policy,
            BlockVolume volume,
            long sequence,
            @Nullable SnapshotGroup group,
            Instant now,
            long uptimeMillis) {
        BlockSnapshot snapshot = BlockSnapshot.of(
                name(policy.name(), volume.volumeId(), sequence),
                new BlockSnapshotSpec(volume.name(), group, policy.getSpec().freeze()));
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
        return time(ASKED_AT);
    }

    Optional<Instant> time(String annotation) {
        try {
            return Optional.of(Instant.parse(get(annotation)));
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }

    Optional<Long> uptimeMillis() {
        return get(UPTIME).matches("[0-9]{1,15}") ? Optional.of(number(UPTIME)) : Optional.empty();
    }

    /** By the policy's uptime. */
    Optional<Duration> ageAt(PolicyClock clock) {
        return uptimeMillis().map(millis -> Duration.ofMillis(clock.uptimeMillis() - millis));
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

    /** Empty for a snapshot that was taken alone. */
    String group() {
        SnapshotGroup group = resource.getSpec().group();
        return group == null ? "" : group.name();
    }

    String task() {
        return task(BACKUP_LANE);
    }

    /** A job that is under way or queued starts anew when its policy gets another key or limit. A gateway of 0.1.0 refuses such a task. */
    String task(BackupPlace destination) {
        String terms = destination.keySecretName() + destination.keyFile() + destination.bandwidthLimit();
        return terms.isEmpty() ? task() : task() + "/" + Integer.toHexString(terms.hashCode());
    }

    /** Whether the text is that task, with or without what follows from the destination. */
    static boolean isTask(String text, String task) {
        return (text + "/").startsWith(task + "/");
    }

    /** Each verification is a new task, even if it is noted on the same snapshot as the last. */
    String task(String lane) {
        return lane + BackupMarks.policy(resource) + "/" + resource.name()
                + (lane.equals(VERIFY_LANE) ? "/" + get(VERIFIED_AT) : "");
    }
}
