package io.stowage.protocol;

import io.stowage.protocol.v1.ReplicaLabel;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Named abilities, by which versions run together. A process announces the features that it has. A record, a label and
 * a pool name those that they need, and whoever lacks one refuses by name and changes nothing.
 *
 * <p>Version 0.1.0 announces none, and cannot refuse a record or a label. So a volume may need a feature only once
 * every part that it touches has announced it. A released name never changes its meaning.
 */
public final class Features {
    /** An agent writes backups of format 2, heeds their keys and limits, and verifies, cleans up and lists ranges. */
    public static final String BACKUP_FORMAT_2 = "backup-format-2";

    /** A write may carry its blocks' checksums, which the replica verifies and stores. Nothing stored needs it. */
    public static final String CARRIED_CHECKSUMS = "carried-checksums";

    /** A replica lists exactly the blocks in which two of its layers differ. Nothing that is stored needs it. */
    public static final String CHANGED_BLOCKS = "changed-blocks";

    /** Replicas count their progress, so that a disk that went back in time is noticed. */
    public static final String GENERATIONS = "generations";

    /** A replica can take on a snapshot's blocks in one step. Nothing that is stored needs it. */
    public static final String INSTANT_REVERT = "instant-revert";

    /** A volume has shards beside its replicas. Its record needs it from the first shard on. */
    public static final String PARITY = "parity";

    /** A target counts two replicas on one node as one, as during a move between its pools. Nothing stored needs it. */
    public static final String REPLICAS_SHARE_NODES = "replicas-share-nodes";

    /** Several nodes are attached to a volume through one target. Its record needs it from the first sharer on. */
    public static final String SHARED_VOLUMES = "shared-volumes";

    /** A target holds writes for a group of snapshots, and has its filesystem frozen. Nothing stored needs it. */
    public static final String SNAPSHOT_GROUPS = "snapshot-groups";

    /** What this build has, in alphabetical order. */
    public static final List<String> OURS = List.of(
            BACKUP_FORMAT_2,
            CARRIED_CHECKSUMS,
            CHANGED_BLOCKS,
            GENERATIONS,
            INSTANT_REVERT,
            PARITY,
            REPLICAS_SHARE_NODES,
            SHARED_VOLUMES,
            SNAPSHOT_GROUPS);

    private Features() {}

    /** Those of {@code needed} that are not among {@code had}, in alphabetical order. */
    public static List<String> missing(Collection<String> needed, Collection<String> had) {
        return needed.stream()
                .filter(feature -> !had.contains(feature))
                .distinct()
                .sorted()
                .toList();
    }

    /** What a label and its record need together. */
    public static List<String> neededBy(ReplicaLabel label) {
        return Stream.concat(label.getNeededFeaturesList().stream(), label.getRecord().getNeededFeaturesList().stream())
                .distinct()
                .toList();
    }

    /**
     * Why this build must leave something alone; empty if it has all that is needed.
     *
     * @param subject what needs the features, such as "the volume"
     * @param part what this process is, such as "this agent"
     */
    public static Optional<String> refusal(String subject, Collection<String> needed, String part) {
        return refusal(subject, needed, part, OURS);
    }

    /** The same for another process, which has announced {@code had}. */
    public static Optional<String> refusal(
            String subject, Collection<String> needed, String part, Collection<String> had) {
        List<String> missing = missing(needed, had);
        if (missing.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of("%s needs the %s %s, which %s lacks: upgrade it"
                .formatted(subject, missing.size() == 1 ? "feature" : "features", String.join(", ", missing), part));
    }
}
