package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What the control plane knows of a volume. Nothing else writes this. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record BlockVolumeStatus(
        @JsonPropertyDescription(
                "Pending until its replicas exist; Healthy; Degraded with fewer good replicas than wanted; "
                        + "Faulted with none.")
        @OpenEnum
        Phase phase,

        @JsonPropertyDescription("Why the volume is not Healthy, or what it waits for.")
        String message,

        @JsonPropertyDescription("The generation of the spec that this status answers.")
        long observedGeneration,

        @JsonPropertyDescription("The size that the replicas have room for. It follows spec.size upwards.")
        long sizeBytes,

        @JsonPropertyDescription("The replicas that are in sync and within reach. Two on one node count as one.")
        int inSyncReplicas,

        @JsonPropertyDescription("One entry for each member of the record.")
        List<ReplicaStatus> replicas,

        @JsonPropertyDescription("The replication record. Never edit it: it decides which data is current.") @Nullable
        VolumeRecord record,

        @JsonPropertyDescription("Former replicas whose space is not yet known to be free.")
        List<Tombstone> tombstones,

        @JsonPropertyDescription("The state of the target of the current attachment.") @Nullable
        TargetStatus target,

        @JsonPropertyDescription("The running scrub and the result of the last one.") @Nullable
        ScrubStatus scrub,

        @JsonPropertyDescription("Where the first replicas of a clone get their content.") @Nullable
        Origin origin,

        @JsonPropertyDescription("The answer to spec.revert.") @Nullable
        RevertStatus revert,

        @JsonPropertyDescription(
                "For a deleted volume with snapshots: HandingOver while its record moves to a holder; on the "
                        + "holder, Holding and then Emptied.")
        @OpenEnum
        @Nullable
        Afterlife afterlife,

        @JsonPropertyDescription("Placed, Ready, Attached and, once the size was changed, Resized.")
        List<Condition> conditions,

        @JsonPropertyDescription("What its snapshots take on a replica. Absent without snapshots, and until counted.")
        @Nullable
        SnapshotSpace snapshotSpace,

        @JsonPropertyDescription("The answer to spec.move.") @Nullable
        MoveStatus move,

        @JsonPropertyDescription("What keeps its replicas from being placed, rebuilt, moved or freed. At most 16.")
        List<Obstacle> obstacles,

        @JsonPropertyDescription("Present while the volume has shards.") @Nullable
        ParityStatus parity,

        @JsonPropertyDescription("What its snapshots take on a shard, beside what they take on a replica.") @Nullable
        SnapshotSpace shardSnapshotSpace,

        @JsonPropertyDescription("Present once its files have been shared over NFS.") @Nullable
        NfsStatus nfs,

        @JsonPropertyDescription("The IP addresses of each node in spec.nfsClients, as its agent reports them.")
        Map<String, List<String>> nfsClientAddresses)
        implements BlockVolumeStatusBuilder.With {

    public BlockVolumeStatus {
        message = Objects.requireNonNullElse(message, "");
        replicas = replicas == null ? List.of() : List.copyOf(replicas);
        tombstones = tombstones == null ? List.of() : List.copyOf(tombstones);
        conditions = conditions == null ? List.of() : List.copyOf(conditions);
        obstacles = obstacles == null ? List.of() : List.copyOf(obstacles);
        phase = Objects.requireNonNullElse(phase, Phase.PENDING);
        nfsClientAddresses =
                nfsClientAddresses == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(nfsClientAddresses));
    }

    /** The fields of version 0.1.0. */
    public BlockVolumeStatus(
            Phase phase,
            String message,
            long observedGeneration,
            long sizeBytes,
            int inSyncReplicas,
            List<ReplicaStatus> replicas,
            @Nullable VolumeRecord record,
            List<Tombstone> tombstones,
            @Nullable TargetStatus target,
            @Nullable ScrubStatus scrub,
            @Nullable Origin origin,
            @Nullable RevertStatus revert,
            @Nullable Afterlife afterlife,
            List<Condition> conditions) {
        this(
                phase,
                message,
                observedGeneration,
                sizeBytes,
                inSyncReplicas,
                replicas,
                record,
                tombstones,
                target,
                scrub,
                origin,
                revert,
                afterlife,
                conditions,
                null,
                null,
                List.of(),
                null,
                null,
                null,
                Map.of());
    }

    /** The health of a volume. */
    public enum Phase {
        @JsonProperty("Pending")
        PENDING("Pending"),
        @JsonProperty("Healthy")
        HEALTHY("Healthy"),
        @JsonProperty("Degraded")
        DEGRADED("Degraded"),
        @JsonProperty("Faulted")
        FAULTED("Faulted");

        private final String text;

        Phase(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /** The steps by which a deleted volume is kept for the sake of its snapshots. */
    public enum Afterlife {
        @JsonProperty("HandingOver")
        HANDING_OVER("HandingOver"),
        @JsonProperty("Holding")
        HOLDING("Holding"),
        @JsonProperty("Emptied")
        EMPTIED("Emptied");

        private final String text;

        Afterlife(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /**
     * Condition: the volume has the size that the spec asks for. If false, the reason {@link #NO_ROOM} is a refusal.
     */
    public static final String RESIZED = "Resized";

    public static final String NO_ROOM = "NoRoom";

    /** Condition: every wanted replica has a pool. If false, the message says why not. */
    public static final String PLACED = "Placed";
    /** Condition: the volume can be attached and used. */
    public static final String READY = "Ready";
    /** Condition: the attachment that the spec asks for is serving. */
    public static final String ATTACHED = "Attached";

    /** A reason of {@link #ATTACHED}: a shared volume is served, but not to each of its nodes. */
    public static final String NOT_CONNECTED = "NotConnected";

    public static final BlockVolumeStatus NONE = new BlockVolumeStatus(
            Phase.PENDING, "", 0, 0, 0, List.of(), null, List.of(), null, null, null, null, null, List.of());

    public Optional<Condition> condition(String type) {
        return conditions.stream()
                .filter(condition -> type.equals(condition.getType()))
                .findFirst();
    }

    public Optional<ReplicaStatus> replica(String id) {
        return replicas.stream().filter(replica -> replica.id().equals(id)).findFirst();
    }

    /** The members with this UUID, in this pool or with a role such as {@code shard-2}, or else those on this node. */
    public List<ReplicaStatus> replicasNamed(String name) {
        List<ReplicaStatus> exact = replicas.stream()
                .filter(replica -> replica.id().equals(name)
                        || replica.pool().equals(name)
                        || (shardOf(replica) != 0 && roleOf(replica).equals(name)))
                .toList();
        return exact.isEmpty()
                ? replicas.stream()
                        .filter(replica -> replica.node().equals(name))
                        .toList()
                : exact;
    }

    /** Whether the replica is that of a move, and the volume has its redundancy without it. */
    public boolean rebuildsOnlyToMove(ReplicaStatus replica) {
        return phase == Phase.HEALTHY && move != null && move.brings(replica.id());
    }

    public List<Snapshot> snapshots() {
        return record == null ? List.of() : record.snapshots();
    }

    /** What is known of a member. Without an entry it counts as present, so that it is never created anew, empty. */
    public ReplicaStatus replicaOf(Member member) {
        return replica(member.replicaId())
                .orElseGet(
                        () -> ReplicaStatus.of(member.replicaId(), member.node(), "", ReplicaStatus.Presence.PRESENT));
    }

    public List<Member> members() {
        return record == null ? List.of() : record.members();
    }

    public List<String> neededFeatures() {
        return record == null ? List.of() : record.neededFeatures();
    }

    public Optional<Attachment> attachment() {
        return Optional.ofNullable(record).map(VolumeRecord::attachment);
    }

    public List<Sharer> sharers() {
        return record == null ? List.of() : record.sharers();
    }

    /** The nodes that have a member, a tombstone, the target or a sharer. */
    public Set<String> nodes() {
        Set<String> nodes = new TreeSet<>();
        members().forEach(member -> nodes.add(member.node()));
        tombstones.forEach(tombstone -> nodes.add(tombstone.node()));
        attachment().ifPresent(attachment -> nodes.add(attachment.node()));
        sharers().forEach(sharer -> nodes.add(sharer.node()));
        return nodes;
    }

    /** Present once the volume's content depends on its shards. */
    public Optional<ParityScheme> parityScheme() {
        return Optional.ofNullable(record).map(VolumeRecord::parity).map(Parity::scheme);
    }

    /** How many more nodes it can lose without losing data. */
    public int failuresTolerated() {
        return parity != null ? parity.failuresTolerated() : Math.max(0, inSyncReplicas - 1);
    }

    /** Zero for a replica. */
    public int shardOf(ReplicaStatus replica) {
        return Optional.ofNullable(record)
                .flatMap(found -> found.member(replica.id()))
                .map(Member::shard)
                .orElse(0);
    }

    /** What the snapshots take in one copy of the volume: a replica and, with parity, as many shards as hold the data. */
    public Optional<SnapshotSpace> snapshotSizes() {
        int dataShards = parityScheme().map(ParityScheme::dataShards).orElse(0);
        if (dataShards == 0) {
            return Optional.ofNullable(snapshotSpace);
        }
        return snapshotSpace == null || shardSnapshotSpace == null
                ? Optional.empty()
                : Optional.of(snapshotSpace.plus(shardSnapshotSpace, dataShards));
    }

    /** {@code shard-2}, or {@code hot} for a replica beside shards. Empty in a volume without shards. */
    public String roleOf(ReplicaStatus replica) {
        int shard = shardOf(replica);
        return shard != 0 ? "shard-" + shard : members().stream().allMatch(Member::mirrors) ? "" : "hot";
    }
}
