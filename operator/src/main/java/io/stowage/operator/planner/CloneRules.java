package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.Origin;
import io.stowage.crds.Parity;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Sizes;
import io.stowage.crds.Snapshot;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeRecord;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.placement.ClonePlacement;
import io.stowage.operator.planner.placement.Shortfall;
import io.stowage.operator.planner.view.ClusterView;
import io.stowage.operator.planner.view.Topic;
import io.stowage.operator.wire.FeatureChecks;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Gives a clone its first replicas. Each is made in a pool that has a replica of the source, and shares that replica's
 * data. Further replicas are rebuilt from these, as for any volume. If none of those pools can keep the clone, its one
 * first replica is temporary, and leaves as if its pool were drained.
 */
final class CloneRules {
    private final VolumeDraft draft;
    private final ClusterView cluster;
    private Optional<VolumeRecord> sourceRecord = Optional.empty();

    private CloneRules(VolumeDraft draft) {
        this.draft = draft;
        cluster = draft.cluster();
    }

    static String temporaryName(BlockVolume clone) {
        return "clone-" + clone.getMetadata().getUid();
    }

    /** Returns a temporary snapshot to create first, if the source is a volume and that snapshot is missing. */
    static Optional<BlockSnapshot> plan(VolumeDraft draft, VolumeSource source) {
        CloneRules rules = new CloneRules(draft);
        String name = source.volume().isEmpty() ? source.snapshot() : temporaryName(draft.volume());
        draft.wakeOn(Topic.Type.SNAPSHOT.of(name));
        BlockSnapshot snapshot = rules.cluster.snapshots().named(name).orElse(null);
        List<ReplicaDraft> copies = snapshot == null ? List.of() : rules.copiesOf(snapshot);
        rules.sourceRecord = Optional.ofNullable(snapshot)
                .flatMap(found -> rules.cluster.volumes().withId(found.status().volumeId()))
                .map(volume -> volume.status().record());
        rules.dropIfNowhereToCopy();
        rules.dropUnmakeable(
                copies.stream().map(copy -> copy.member().replicaId()).toList());
        if (!draft.replicas().isEmpty()) {
            rules.initialize();
        } else if (snapshot != null) {
            rules.place(snapshot, copies);
        } else if (source.volume().isEmpty()) {
            rules.refuse(Cause.SOURCE_MISSING, "its source, snapshot " + name + ", does not exist");
        } else {
            return rules.snapshotOf(source.volume(), name);
        }
        return Optional.empty();
    }

    private Optional<BlockSnapshot> snapshotOf(String volumeName, String name) {
        draft.wakeOn(Topic.Type.VOLUME.of(volumeName));
        BlockVolume source = cluster.volumes()
                .named(volumeName)
                .filter(volume -> !volume.isMarkedForDeletion()
                        && !volume.holder()
                        && !volumeName.equals(draft.volume().name()))
                .orElse(null);
        if (source == null) {
            refuse(Cause.SOURCE_MISSING, "its source, volume " + volumeName + ", does not exist");
        } else if (fits(source.status().sizeBytes())) {
            BlockSnapshot snapshot = BlockSnapshot.of(name, volumeName);
            snapshot.getMetadata()
                    .setAnnotations(
                            Map.of(Names.FOR_CLONE_ANNOTATION, draft.volume().name()));
            return Optional.of(snapshot);
        }
        return Optional.empty();
    }

    /** The source's members that can be shared now. */
    private List<ReplicaDraft> copiesOf(BlockSnapshot snapshot) {
        List<ReplicaDraft> copies = new ArrayList<>();
        draft.wakeOn(Topic.Type.VOLUME.of(snapshot.status().volumeId()));
        cluster.volumes()
                .withId(snapshot.status().volumeId())
                .filter(BlockVolume::usable)
                .ifPresent(source -> {
                    for (Member member : source.status().members()) {
                        ReplicaDraft replica = new ReplicaDraft(member, source.status(), draft.cluster());
                        if (replica.good() && replica.pool() != null) {
                            copies.add(replica);
                        }
                    }
                });
        return copies;
    }

    /**
     * The room for the copies is reserved only once the temporary replica exists. If other volumes have taken it by
     * then, the clone is placed anew, or it would stay in a pool that has promised it nothing.
     */
    private void dropIfNowhereToCopy() {
        for (ReplicaDraft replica : List.copyOf(draft.replicas())) {
            if (replica.status().temporary()
                    && !draft.layout().hasShards()
                    && replica.pool() != null
                    && !ClonePlacement.canCopyFrom(
                            replica.pool(), draft.layout().mirror().poolChecks())) {
                draft.remove(replica);
            }
        }
    }

    /** Removes first replicas that cannot be made. They hold no data yet, so the clone need not wait for them. */
    private void dropUnmakeable(Collection<String> sources) {
        boolean withShards = draft.layout().hasShards();
        List<Member> made = draft.replicas().stream()
                .filter(ReplicaDraft::reachable)
                .map(ReplicaDraft::member)
                .toList();
        boolean enoughMade =
                withShards ? sourceRecord.filter(record -> record.heldBy(made)).isPresent() : !made.isEmpty();
        Map<String, String> planned =
                draft.origin() == null ? Map.of() : draft.origin().sources();
        for (ReplicaDraft replica : List.copyOf(draft.replicas())) {
            boolean sourceLeft =
                    !sources.contains(planned.getOrDefault(replica.member().replicaId(), ""));
            if (!replica.reachable()
                    && (replica.gone()
                            || !replica.poolReady()
                            || sourceLeft
                            || (enoughMade && !replica.status().message().isEmpty()))) {
                draft.remove(replica);
            }
        }
        // The spec's parity may have been changed, or too few shards be left.
        if (withShards && !matchesSource()) {
            List.copyOf(draft.replicas()).forEach(draft::remove);
        }
        if (draft.replicas().isEmpty()) {
            draft.setOrigin(null);
        }
    }

    private boolean matchesSource() {
        String snapshotId = draft.origin() == null ? "" : draft.origin().snapshotId();
        return sourceRecord
                .filter(record -> record.snapshot(snapshotId).isPresent() && record.heldBy(draft.members()))
                .map(VolumeRecord::parity)
                .map(Parity::scheme)
                .filter(scheme -> draft.spec().parity().equals(scheme.toString()))
                .isPresent();
    }

    private void initialize() {
        if (draft.replicas().stream().allMatch(ReplicaDraft::reachable)) {
            draft.layout().sets().stream()
                    .filter(set -> !set.members().isEmpty())
                    .forEach(draft.layout()::initialize);
            draft.setOrigin(null);
        }
    }

    private void place(BlockSnapshot resource, List<ReplicaDraft> copies) {
        BlockSnapshotStatus status = resource.status();
        String title = resource.temporary() ? "volume " + resource.getSpec().volume() : "snapshot " + resource.name();
        Snapshot snapshot = sourceRecord
                .flatMap(record -> record.snapshot(status.snapshotId()))
                .orElse(null);
        Optional<String> refusal = cluster.volumes()
                .withId(status.volumeId())
                .flatMap(volume -> FeatureChecks.whyNotHere(volume.status(), "this planner"));
        if (refusal.isPresent()) {
            refuse(Cause.MISSING_FEATURE, "its source, " + title + ", cannot be read: " + refusal.get());
        } else if (resource.isMarkedForDeletion()) {
            refuse(Cause.SOURCE_MISSING, "its source, " + title + ", is being deleted");
        } else if (status.phase() == BlockSnapshotStatus.Phase.PENDING) {
            draft.addRemark("it waits for its source, " + title + ": " + status.message());
        } else if (!resource.ready()
                || snapshot == null
                || !snapshot.taken()
                || !sourceRecord
                        .orElseThrow()
                        .heldBy(copies.stream().map(ReplicaDraft::member).toList())) {
            refuse(
                    Cause.SOURCE_UNREADABLE,
                    "its source, " + title + ", cannot be read"
                            + (status.message().isEmpty() ? "" : ": " + status.message()));
        } else if (fits(snapshot.sizeBytes())) {
            sourceRecord
                    .orElseThrow()
                    .parityOf(snapshot)
                    .ifPresentOrElse(
                            scheme -> addFirstMembers(snapshot, copies, scheme, title),
                            () -> addFirstReplicas(snapshot, copies));
        }
    }

    private void addFirstMembers(Snapshot snapshot, List<ReplicaDraft> copies, ParityScheme scheme, String title) {
        if (!draft.spec().parity().equals(scheme.toString())) {
            refuse(Cause.PARITY_MISMATCH, "it must have parity " + scheme + ", as its source has, " + title);
            return;
        }
        Map<String, String> sources = ParityRules.addFirstMembers(draft, copies);
        if (!sources.isEmpty()) {
            draft.setOrigin(new Origin(snapshot.id(), snapshot.serial(), sources));
        }
    }

    private boolean fits(long sourceBytes) {
        if (draft.sizeBytes() < sourceBytes) {
            refuse(
                    Cause.SMALLER_THAN_SOURCE,
                    "it must be at least as large as its source, which has " + Sizes.format(sourceBytes));
        }
        return draft.sizeBytes() >= sourceBytes;
    }

    private void addFirstReplicas(Snapshot snapshot, List<ReplicaDraft> members) {
        Map<StoragePool, String> copies = new LinkedHashMap<>();
        members.stream()
                .filter(copy -> copy.member().mirrors())
                .forEach(copy -> copies.put(
                        Objects.requireNonNull(copy.pool()), copy.member().replicaId()));
        ClonePlacement first =
                ClonePlacement.choose(draft.layout().mirror().poolChecks(), copies.keySet(), snapshot.sizeBytes());
        draft.setShortfall(first.shortfall());
        if (draft.shortfall().isEmpty()) {
            Map<String, String> sources = new HashMap<>();
            for (StoragePool pool : first.pools()) {
                ReplicaDraft replica = draft.add(pool, 0);
                replica.setStatus(replica.status().withTemporary(first.temporary()));
                sources.put(replica.member().replicaId(), Objects.requireNonNull(copies.get(pool)));
            }
            draft.setOrigin(new Origin(snapshot.id(), snapshot.serial(), sources));
        }
    }

    private void refuse(Cause cause, String why) {
        draft.setShortfall(Shortfall.of(cause, why));
    }
}
