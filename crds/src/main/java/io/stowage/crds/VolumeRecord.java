package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The authority on which replicas of a volume are in sync, and who may run its target. It changes only by
 * compare-and-set.
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record VolumeRecord(
        @JsonPropertyDescription("The UUID of the volume, which its replicas carry. It outlives the resource.")
        String volumeId,

        @JsonPropertyDescription("Raised by every change of the record.")
        long epoch,

        @JsonPropertyDescription("Raised by every change that a target makes.")
        long targetCommits,

        @JsonPropertyDescription("Who may run the target. Absent while none should run.") @Nullable
        Attachment attachment,

        @JsonPropertyDescription("Names one opening of the volume by a target.")
        String incarnation,

        @JsonPropertyDescription("The replicas, in sync or not.")
        List<Member> members,

        @JsonPropertyDescription("Why no target may open the volume until it is recovered.")
        String halted,

        @JsonPropertyDescription("The size. It only grows.") long sizeBytes,

        @JsonPropertyDescription("The snapshots, taken or not.")
        List<Snapshot> snapshots,

        @JsonPropertyDescription("Present until the content has been replaced. No LUN is served meanwhile.") @Nullable
        Revert revert,

        @JsonPropertyDescription("The features that a gateway, planner or agent must have to act on the volume.")
        List<String> neededFeatures,

        @JsonPropertyDescription("Set, for good, with the change that puts the first shards in sync.") @Nullable
        Parity parity,

        @JsonPropertyDescription("The nodes that a shared volume is attached to. The target runs on one of them.")
        List<Sharer> sharers,

        @JsonPropertyDescription("The SCSI reservations of a shared volume.") @Nullable
        ScsiReservations reservations)
        implements VolumeRecordBuilder.With {

    public VolumeRecord {
        volumeId = Objects.requireNonNullElse(volumeId, "");
        incarnation = Objects.requireNonNullElse(incarnation, "");
        members = members == null ? List.of() : List.copyOf(members);
        halted = Objects.requireNonNullElse(halted, "");
        snapshots = snapshots == null ? List.of() : List.copyOf(snapshots);
        neededFeatures = neededFeatures == null ? List.of() : List.copyOf(neededFeatures);
        sharers = sharers == null ? List.of() : List.copyOf(sharers);
    }

    /** A record that needs no features. */
    public VolumeRecord(
            String volumeId,
            long epoch,
            long targetCommits,
            @Nullable Attachment attachment,
            String incarnation,
            List<Member> members,
            String halted,
            long sizeBytes,
            List<Snapshot> snapshots,
            @Nullable Revert revert) {
        this(
                volumeId,
                epoch,
                targetCommits,
                attachment,
                incarnation,
                members,
                halted,
                sizeBytes,
                snapshots,
                revert,
                List.of(),
                null,
                List.of(),
                null);
    }

    public static final int MEMBERS_MAX = 16;

    /** With shards. */
    public static final int PARITY_MEMBERS_MAX = 24;

    public static final int SNAPSHOTS_MAX = 256;

    /** The record of a new volume, which has no replicas yet. */
    public static VolumeRecord first(String volumeId, long sizeBytes) {
        return new VolumeRecord(volumeId, 1, 0, null, "", List.of(), "", sizeBytes, List.of(), null);
    }

    public Optional<Snapshot> snapshot(String id) {
        return snapshots.stream().filter(snapshot -> snapshot.id().equals(id)).findFirst();
    }

    public Optional<Member> member(String replicaId) {
        return members.stream()
                .filter(member -> member.replicaId().equals(replicaId))
                .findFirst();
    }

    /** False until the first replicas all exist. From then on, at least one is in sync. */
    public boolean initialized() {
        return members.stream().anyMatch(Member::inSync);
    }

    /** Empty if the snapshot is all on the replicas, as one from before a conversion is. */
    public Optional<ParityScheme> parityOf(Snapshot snapshot) {
        return Optional.ofNullable(parity)
                .filter(found -> snapshot.serial() > found.mirroredUntil())
                .map(Parity::scheme);
    }

    /** Whether the volume could be read from those of its members that pass the test, if they were in sync. */
    public boolean heldByThose(Predicate<Member> test) {
        return heldBy(members.stream().filter(test).toList());
    }

    /** Whether the volume could be read from these members, if they were in sync. */
    public boolean heldBy(Collection<Member> some) {
        return some.stream().anyMatch(Member::mirrors)
                && (parity == null
                        || some.stream()
                                        .filter(member -> !member.mirrors())
                                        .map(Member::shard)
                                        .distinct()
                                        .count()
                                >= parity.dataShards());
    }
}
