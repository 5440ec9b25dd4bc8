package io.stowage.operator.wire;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Space;
import io.stowage.crds.VolumeRecord;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeDescription;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What replicas store about their volume, from which a lost resource can be made again. */
public final class ReplicaLabels {
    private static final int NOTES_BYTES_MAX = 3500;
    private static final int NOTE_OVERHEAD_BYTES = 8;
    private static final String PREFERRED_NODE = "preferredNode";
    private static final String REPLACE_AFTER = "replaceAfter";
    private static final String SCRUB_INTERVAL = "scrubInterval";
    private static final String IOPS_LIMIT = "iopsLimit";
    private static final String LOCALITY = "locality";
    private static final String BANDWIDTH_LIMIT = "bandwidthLimit";
    private static final String REBUILD_LIMIT = "rebuildLimit";
    private static final String SNAPSHOT_SPACE_LIMIT = "snapshotSpaceLimit";
    private static final String PARITY = "parity";
    private static final String HOT_BUDGET = "hotBudget";
    private static final String FOLD_AFTER = "foldAfter";
    private static final String SHARED = "shared";
    private static final String SHARD = "shard";
    private static final String JOINED_LATER = "joinedLater";
    private static final String SELECTOR = "poolSelector/";
    private static final String LABEL = "label/";
    private static final String ANNOTATION = "annotation/";

    private ReplicaLabels() {}

    public static VolumeDescription describe(BlockVolume volume) {
        BlockVolumeSpec spec = volume.getSpec();
        Map<String, String> notes = new LinkedHashMap<>();
        notes.put(PARITY, spec.parity());
        notes.put(SHARED, spec.shared() ? "true" : "");
        notes.put(HOT_BUDGET, spec.hotBudget());
        notes.put(FOLD_AFTER, spec.foldAfter());
        notes.put(PREFERRED_NODE, spec.preferredNode());
        notes.put(REPLACE_AFTER, spec.replaceAfter());
        notes.put(SCRUB_INTERVAL, spec.scrubInterval());
        notes.put(IOPS_LIMIT, spec.iopsLimit() == 0 ? "" : Long.toString(spec.iopsLimit()));
        notes.put(BANDWIDTH_LIMIT, spec.bandwidthLimit());
        notes.put(REBUILD_LIMIT, spec.rebuildLimit());
        notes.put(SNAPSHOT_SPACE_LIMIT, spec.snapshotSpaceLimit());
        notes.put(LOCALITY, spec.locality() ? "true" : "");
        notes.values().removeIf(String::isEmpty);
        spec.poolSelector().forEach((key, value) -> notes.put(SELECTOR + key, value));
        sorted(volume.getMetadata().getLabels()).forEach((key, value) -> notes.put(LABEL + key, value));
        sorted(volume.getMetadata().getAnnotations()).forEach((key, value) -> {
            if (key.contains(Names.GROUP + "/")) {
                notes.put(ANNOTATION + key, value);
            }
        });
        VolumeDescription.Builder description = VolumeDescription.newBuilder()
                .setId(volume.volumeId())
                .setName(volume.name())
                .setSizeBytes(volume.status().sizeBytes())
                .setReplicas(spec.replicas())
                .setMinReplicas(spec.minReplicas());
        int room = NOTES_BYTES_MAX;
        for (Map.Entry<String, String> note : notes.entrySet()) {
            int bytes = (note.getKey() + note.getValue()).getBytes(StandardCharsets.UTF_8).length + NOTE_OVERHEAD_BYTES;
            if (bytes <= room) {
                room -= bytes;
                description.putNotes(note.getKey(), note.getValue());
            }
        }
        return description.build();
    }

    /**
     * The description for a replica that is added to a volume which may hold data. The note keeps a recovery from
     * taking this empty replica for one of a volume that was never used.
     */
    public static VolumeDescription forJoiner(VolumeDescription description) {
        return description.toBuilder().putNotes(JOINED_LATER, "true").build();
    }

    /** The description that a member is created with. Until a target has opened it, only the note says which shard it
     * is or, with zero, that it is a replica beside shards. */
    public static VolumeDescription forMember(VolumeDescription description, Member member, VolumeRecord record) {
        return record.members().stream().allMatch(Member::mirrors)
                ? description
                : description.toBuilder()
                        .putNotes(SHARD, Integer.toString(member.shard()))
                        .build();
    }

    /** Which shard has this label. Zero for a replica. */
    public static int shardOf(ReplicaLabel label, String replicaId) {
        return label.getRecord().getMembersList().stream()
                .filter(member -> member.getReplicaId().equals(replicaId))
                .findFirst()
                .map(member -> member.getShard())
                .orElseGet(() -> Integer.parseInt(label.getVolume().getNotesOrDefault(SHARD, "0")));
    }

    /** What the member with this label would reserve. A replica may be that of a mirror which has yet to be folded. */
    public static long claimedBytes(ReplicaLabel label, String replicaId) {
        long sizeBytes = label.getVolume().getSizeBytes();
        var parity = label.getRecord().getParity();
        if (!label.getRecord().hasParity() || parity.getDataShards() < 1) {
            return Space.replicaBytes(sizeBytes);
        }
        if (shardOf(label, replicaId) != 0) {
            return Space.shardBytes(sizeBytes, new ParityScheme(parity.getDataShards(), parity.getParityShards()));
        }
        return parity.getMirroredUntil() > 0
                ? Space.replicaBytes(sizeBytes)
                : Space.hotBytes(sizeBytes, BlockVolumeSpec.of(sizeBytes, 1).hotBudgetBytes(sizeBytes));
    }

    public static boolean startsWithShards(VolumeDescription description) {
        return description.containsNotes(SHARD) && !ofJoiner(description);
    }

    public static Optional<ParityScheme> parityOf(VolumeDescription description) {
        return Optional.ofNullable(description.getNotesMap().get(PARITY)).map(ParityScheme::parse);
    }

    public static boolean ofJoiner(VolumeDescription description) {
        return description.containsNotes(JOINED_LATER);
    }

    /** The resource as it was described, without a status. */
    public static BlockVolume resource(String name, VolumeDescription description, boolean formatted) {
        BlockVolume volume = BlockVolume.of(
                name,
                BlockVolumeSpec.of(description.getSizeBytes(), description.getReplicas())
                        .withMinReplicas(description.getMinReplicas())
                        .withPreferredNode(description.getNotesOrDefault(PREFERRED_NODE, ""))
                        .withReplaceAfter(description.getNotesOrDefault(REPLACE_AFTER, ""))
                        .withScrubInterval(description.getNotesOrDefault(SCRUB_INTERVAL, ""))
                        .withPoolSelector(notes(description, SELECTOR))
                        .withIopsLimit(Long.parseLong(description.getNotesOrDefault(IOPS_LIMIT, "0")))
                        .withBandwidthLimit(description.getNotesOrDefault(BANDWIDTH_LIMIT, ""))
                        .withRebuildLimit(description.getNotesOrDefault(REBUILD_LIMIT, ""))
                        .withSnapshotSpaceLimit(description.getNotesOrDefault(SNAPSHOT_SPACE_LIMIT, ""))
                        .withLocality(Boolean.parseBoolean(description.getNotesOrDefault(LOCALITY, "")))
                        .withParity(description.getNotesOrDefault(PARITY, ""))
                        .withHotBudget(description.getNotesOrDefault(HOT_BUDGET, ""))
                        .withFoldAfter(description.getNotesOrDefault(FOLD_AFTER, ""))
                        .withShared(description.containsNotes(SHARED))
                        .withFormatted(formatted));
        volume.getMetadata().setLabels(notes(description, LABEL));
        volume.getMetadata().setAnnotations(notes(description, ANNOTATION));
        return volume;
    }

    /**
     * Whether the label knows a newer record than this one, as after a restore of etcd. That also holds if the record
     * is merely a stale copy, so act on it only through a compare-and-set of that record.
     */
    public static boolean aheadOf(ReplicaLabel label, VolumeRecord record) {
        var stored = label.getRecord();
        if (!label.hasRecord() || !stored.getVolumeId().equals(record.volumeId())) {
            return false;
        }
        return stored.getEpoch() > record.epoch()
                || stored.getSizeBytes() > record.sizeBytes()
                || stored.getTargetCommits() > record.targetCommits()
                || (stored.getTargetCommits() == record.targetCommits()
                        && !stored.getIncarnation().equals(record.incarnation()));
    }

    public static String encode(ReplicaLabel label) {
        return Base64.getEncoder().encodeToString(label.toByteArray());
    }

    public static ReplicaLabel decode(String text) {
        try {
            return ReplicaLabel.parseFrom(Base64.getDecoder().decode(text));
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException("a replica's label is damaged: " + e.getMessage(), e);
        }
    }

    private static Map<String, String> sorted(@Nullable Map<String, String> map) {
        return map == null ? Map.of() : new TreeMap<>(map);
    }

    private static Map<String, String> notes(VolumeDescription description, String prefix) {
        Map<String, String> found = new TreeMap<>();
        description.getNotesMap().forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value);
            }
        });
        return found;
    }
}
