package io.stowage.operator.planner;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Member;
import io.stowage.crds.Names;
import io.stowage.crds.Origin;
import io.stowage.crds.Sizes;
import io.stowage.crds.Snapshot;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.wire.Abilities;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Gives a clone its first replicas, each in a pool that has a copy of the source, with which it shares its data. Further
 * replicas are rebuilt from these, as for any volume.
 */
final class Cloning {
    private final VolumeDraft draft;
    private final Lineage lineage;

    private Cloning(VolumeDraft draft) {
        this.draft = draft;
        lineage = draft.cluster.lineage;
    }

    static String temporaryName(BlockVolume clone) {
        return "clone-" + clone.getMetadata().getUid();
    }

    /** Returns the snapshot to create first, if the source is a volume and has none for this clone. */
    static Optional<BlockSnapshot> plan(VolumeDraft draft, VolumeSource source) {
        Cloning cloning = new Cloning(draft);
        String name = source.volume().isEmpty() ? source.snapshot() : temporaryName(draft.volume);
        draft.interests.add(Topic.Kind.SNAPSHOT.of(name));
        BlockSnapshot snapshot = cloning.lineage.snapshot(name).orElse(null);
        Map<StoragePool, String> copies = snapshot == null ? Map.of() : cloning.copiesOf(snapshot);
        cloning.dropHopeless(copies.values());
        if (!draft.replicas.isEmpty()) {
            cloning.initialize();
        } else if (snapshot != null) {
            cloning.place(snapshot, copies);
        } else if (source.volume().isEmpty()) {
            draft.shortfall = "its source, snapshot " + name + ", does not exist";
        } else {
            return cloning.snapshotOf(source.volume(), name);
        }
        return Optional.empty();
    }

    private Optional<BlockSnapshot> snapshotOf(String volumeName, String name) {
        draft.interests.add(Topic.Kind.VOLUME.of(volumeName));
        BlockVolume source = lineage.volumes()
                .named(volumeName)
                .filter(volume ->
                        !volume.isMarkedForDeletion() && !volume.holder() && !volumeName.equals(draft.volume.name()))
                .orElse(null);
        if (source == null) {
            draft.shortfall = "its source, volume " + volumeName + ", does not exist";
        } else if (fits(source.status().sizeBytes())) {
            BlockSnapshot snapshot = BlockSnapshot.of(name, volumeName);
            snapshot.getMetadata().setAnnotations(Map.of(Names.FOR_CLONE_ANNOTATION, draft.volume.name()));
            return Optional.of(snapshot);
        }
        return Optional.empty();
    }

    /** The source's replicas that can be shared now, by their pools. */
    private Map<StoragePool, String> copiesOf(BlockSnapshot snapshot) {
        Map<StoragePool, String> copies = new LinkedHashMap<>();
        draft.interests.add(Topic.Kind.VOLUME.of(snapshot.status().volumeId()));
        lineage.volumes()
                .withId(snapshot.status().volumeId())
                .filter(BlockVolume::usable)
                .ifPresent(source -> {
                    for (Member member : source.status().members()) {
                        ReplicaDraft replica = new ReplicaDraft(member, source.status(), draft.cluster);
                        if (replica.good() && replica.pool != null) {
                            copies.put(replica.pool, member.replicaId());
                        }
                    }
                });
        return copies;
    }

    /** These hold nothing of their own, so the clone need not wait for them. */
    private void dropHopeless(Collection<String> sources) {
        boolean anyMade = draft.count(ReplicaDraft::reachable) > 0;
        Map<String, String> planned = draft.origin == null ? Map.of() : draft.origin.sources();
        for (ReplicaDraft replica : List.copyOf(draft.replicas)) {
            boolean sourceLeft = !sources.contains(planned.getOrDefault(replica.member.replicaId(), ""));
            if (!replica.reachable()
                    && (replica.gone()
                            || !replica.poolReady()
                            || sourceLeft
                            || (anyMade && !replica.status.message().isEmpty()))) {
                draft.remove(replica);
            }
        }
        if (draft.replicas.isEmpty()) {
            draft.origin = null;
        }
    }

    private void initialize() {
        if (draft.replicas.stream().allMatch(ReplicaDraft::reachable)) {
            draft.replicas.forEach(replica -> replica.member = replica.member.withSync(true, false));
            draft.origin = null;
        }
    }

    private void place(BlockSnapshot resource, Map<StoragePool, String> copies) {
        BlockSnapshotStatus status = resource.status();
        String title = resource.temporary() ? "volume " + resource.getSpec().volume() : "snapshot " + resource.name();
        Snapshot snapshot = lineage.volumes()
                .withId(status.volumeId())
                .map(volume -> volume.status().record())
                .flatMap(record -> record.snapshot(status.snapshotId()))
                .orElse(null);
        Optional<String> refusal = lineage.volumes()
                .withId(status.volumeId())
                .flatMap(volume -> Abilities.whyNotHere(volume.status(), "this planner"));
        if (refusal.isPresent()) {
            draft.shortfall = "its source, " + title + ", cannot be read: " + refusal.get();
        } else if (resource.isMarkedForDeletion()) {
            draft.shortfall = "its source, " + title + ", is being deleted";
        } else if (status.phase() == BlockSnapshotStatus.Phase.PENDING) {
            draft.remarks.add("it waits for its source, " + title + ": " + status.message());
        } else if (!resource.ready() || snapshot == null || !snapshot.taken() || copies.isEmpty()) {
            draft.shortfall = "its source, " + title + ", cannot be read"
                    + (status.message().isEmpty() ? "" : ": " + status.message());
        } else if (fits(snapshot.sizeBytes())) {
            addSeeds(snapshot, copies);
        }
    }

    private boolean fits(long sourceBytes) {
        if (draft.sizeBytes < sourceBytes) {
            draft.shortfall = "it must be at least as large as its source, which has " + Sizes.format(sourceBytes);
        }
        return draft.sizeBytes >= sourceBytes;
    }

    private void addSeeds(Snapshot snapshot, Map<StoragePool, String> copies) {
        BlockVolumeSpec spec = draft.grantedSpec();
        Placement.Choice seeds = Placement.chooseSeeds(draft.cluster, copies.keySet(), spec, draft.neededFeatures());
        List<String> nodes =
                seeds.pools().stream().map(pool -> pool.getSpec().node()).toList();
        draft.shortfall = nodes.isEmpty()
                ? seeds.shortfall()
                : Placement.choose(
                                draft.cluster,
                                spec,
                                draft.neededFeatures(),
                                spec.replicas() - nodes.size(),
                                Set.copyOf(nodes),
                                nodes)
                        .shortfall();
        if (draft.shortfall.isEmpty()) {
            Map<String, String> sources = new HashMap<>();
            seeds.pools()
                    .forEach(pool ->
                            sources.put(draft.add(pool).member.replicaId(), Objects.requireNonNull(copies.get(pool))));
            draft.origin = new Origin(snapshot.id(), snapshot.serial(), sources);
        }
    }
}
