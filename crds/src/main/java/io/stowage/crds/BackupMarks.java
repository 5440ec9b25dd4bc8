package io.stowage.crds;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The labels and annotations that tie volumes and snapshots to backups. */
public final class BackupMarks {
    /** On a volume: NAMESPACE/NAME of its claim. */
    public static final String CLAIM = "stowage.io/claim";
    /** On a volume: the labels of its claim, as KEY=VALUE with commas between. */
    public static final String CLAIM_LABELS = "stowage.io/claim-labels";

    /** On a volume that a restore is filling, or that is a standby. It is not exported while it has this. */
    public static final String RESTORING = "stowage.io/restoring";
    /** On a volume: what its target has to copy, as LANE/TOKEN with commas between. */
    public static final String TASKS = "stowage.io/copy-tasks";
    /** A label on a snapshot: the policy that took it, and will delete it. */
    public static final String POLICY = "stowage.io/policy";

    /**
     * The prefix of the revert request that a promotion makes. A standby takes no other revert, which would change its
     * content without its knowledge.
     */
    public static final String PROMOTION_REQUEST = "promotion-";

    /** The prefix of the name in {@link #snapshotBeforeRestore}. */
    public static final String BEFORE_RESTORE = "before-restore-";

    private BackupMarks() {}

    public static boolean restoring(BlockVolume volume) {
        return !Names.annotation(volume, RESTORING).isEmpty();
    }

    /** The snapshot of what a volume held before a restore began to overwrite it. Empty for any other volume. */
    public static String snapshotBeforeRestore(BlockVolume volume) {
        String mark = Names.annotation(volume, RESTORING);
        return mark.startsWith(BEFORE_RESTORE) ? mark : "";
    }

    public static List<String> tasks(BlockVolume volume) {
        String tasks = Names.annotation(volume, TASKS);
        return tasks.isEmpty() ? List.of() : List.of(tasks.split(",", -1));
    }

    /** Empty for a snapshot of no policy. */
    public static String policy(BlockSnapshot snapshot) {
        Map<String, String> labels = snapshot.getMetadata().getLabels();
        return labels == null ? "" : labels.getOrDefault(POLICY, "");
    }

    /** Changes a resource that is not shared. An empty value removes the annotation. */
    public static void set(HasMetadata copy, String key, String value) {
        Map<String, String> annotations =
                new TreeMap<>(Objects.requireNonNullElse(copy.getMetadata().getAnnotations(), Map.of()));
        annotations.compute(key, (_, _) -> value.isEmpty() ? null : value);
        copy.getMetadata().setAnnotations(annotations);
    }

    public static void checkClaim(String claim) {
        String[] parts = claim.split("/", -1);
        if (parts.length != 2 || !Names.validForResource(parts[0]) || !Names.validForResource(parts[1])) {
            throw new IllegalArgumentException("a claim is written NAMESPACE/NAME, not '" + claim + "'");
        }
    }
}
