package io.stowage.simulator.snapshots;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Origin;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.Revert;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.Snapshot;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.crds.VolumeSource;
import io.stowage.protocol.v1.SnapshotCopy;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.Machine;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Edits a volume's status as the planner would, and keeps what the volume and its snapshots must hold. */
final class ScriptedVolume {
    final String name;
    final ClusterWithoutPlanner cluster;

    /** By snapshot id. */
    final Map<String, byte[]> snapshotContents = new LinkedHashMap<>();

    byte[] content;

    /** A new, attached volume with a replica on each of the nodes. The first runs the target. */
    static ScriptedVolume create(ClusterWithoutPlanner cluster, int sizeBytes, Machine... nodes) {
        ScriptedVolume volume = new ScriptedVolume(cluster, new byte[sizeBytes], null);
        Stream.of(nodes).forEach(node -> volume.addMember(node, cluster.newId(), false));
        volume.initialize(nodes[0]);
        return volume;
    }

    private ScriptedVolume(ClusterWithoutPlanner cluster, byte[] content, VolumeSource source) {
        this.cluster = cluster;
        this.name = "volume-" + cluster.api.etcd.volumes().list().size();
        this.content = content;
        // The spec has a least size, which the tests go below. Only the record's size reaches the agents.
        cluster.api
                .etcd
                .volumes()
                .create(BlockVolume.of(name, BlockVolumeSpec.of(1 << 20, 1).withSource(source)));
        write(status().withRecord(VolumeRecord.first(cluster.newId(), content.length)), null);
    }

    ScriptedVolume cloneOn(Machine node, String snapshotId, int sizeBytes) {
        byte[] cloned = Arrays.copyOf(snapshotContents.get(snapshotId), sizeBytes);
        ScriptedVolume clone = new ScriptedVolume(cluster, cloned, VolumeSource.ofSnapshot(snapshotId));
        String replicaId = cluster.newId();
        SnapshotCopy source = copyOn(node, snapshotId);
        clone.write(
                clone.status(), new Origin(snapshotId, source.getSerial(), Map.of(replicaId, source.getReplicaId())));
        clone.addMember(node, replicaId, false);
        clone.initialize(node);
        return clone;
    }

    void addBlankReplica(Machine node) {
        addMember(node, cluster.newId(), true);
    }

    /** Waits until the pool has made the replica, and from then on lets it be rebuilt at any time. */
    private void addMember(Machine node, String id, boolean blank) {
        Member member = new Member(id, node.pool().id().toString(), node.name, false, blank);
        ReplicaStatus replica = ReplicaStatus.of(id, node.name, node.poolName(), ReplicaStatus.Presence.CREATING);
        VolumeRecord record =
                record().withMembers(plus(record().members(), member)).withEpoch(record().epoch() + 1);
        // In one write, since a member without a status counts as made.
        edit(status -> status.withRecord(record).withReplicas(plus(status.replicas(), replica)));
        cluster.await(
                "a replica on " + node, () -> status().replicaOf(member).presence() == ReplicaStatus.Presence.PRESENT);
        edit(status -> status.withReplicas(status.replicas().stream()
                .map(each -> each.withMayRebuild(true))
                .toList()));
    }

    private void initialize(Machine target) {
        plan(record -> record.withMembers(record.members().stream()
                .map(member -> member.withSync(true, false))
                .toList()));
        attach(target, true);
    }

    void delete() {
        cluster.api.etcd.volumes().delete(name);
        List<Tombstone> tombstones = record().members().stream()
                .map(member -> new Tombstone(member.replicaId(), member.poolId(), member.node()))
                .toList();
        plan(record -> record.withMembers(List.of()).withAttachment(null));
        edit(status -> status.withTombstones(tombstones));
    }

    void attach(Machine node, boolean exported) {
        plan(record -> record.withAttachment(new Attachment(cluster.newId(), node.name, exported, "", "", false)));
        cluster.await("the attachment", this::serving);
    }

    String requestSnapshot() {
        String id = cluster.newId();
        plan(record -> record.withSnapshots(plus(record.snapshots(), Snapshot.requested(id, id))));
        return id;
    }

    /** For a volume that nothing is writing to. */
    String takeSnapshot() {
        return awaitSnapshot(requestSnapshot());
    }

    String awaitSnapshot(String id) {
        cluster.await("the snapshot", () -> taken(id));
        snapshotContents.put(id, Arrays.copyOf(content, (int) snapshot(id).sizeBytes()));
        return id;
    }

    boolean taken(String snapshotId) {
        return snapshot(snapshotId).taken();
    }

    private Snapshot snapshot(String id) {
        return record().snapshot(id).orElseThrow();
    }

    void requestDeletion(String snapshotId) {
        plan(record -> record.withSnapshots(record.snapshots().stream()
                .map(snapshot -> snapshot.id().equals(snapshotId) ? snapshot.withDeleting() : snapshot)
                .toList()));
        snapshotContents.remove(snapshotId);
    }

    void deleteSnapshot(String id) {
        requestDeletion(id);
        awaitDeletion(id);
    }

    void awaitDeletion(String snapshotId) {
        cluster.await("the snapshot to go", () -> record().snapshot(snapshotId).isEmpty());
    }

    /** An empty id stands for no content. */
    void requestRevert(String snapshotId) {
        attach(target(), false);
        content = Arrays.copyOf(snapshotId.isEmpty() ? new byte[0] : snapshotContents.get(snapshotId), content.length);
        plan(record -> record.withRevert(new Revert(snapshotId)));
    }

    void awaitRevert() {
        cluster.await("the revert", () -> record().revert() == null);
        attach(target(), true);
    }

    void revert(String snapshotId) {
        requestRevert(snapshotId);
        awaitRevert();
    }

    void grow(int sizeBytes) {
        content = Arrays.copyOf(content, sizeBytes);
        plan(record -> record.withSizeBytes(sizeBytes));
        cluster.await("the growth", () -> serving() && status().target().sizeBytes() == sizeBytes);
    }

    ScrubStatus scrub() {
        edit(status -> status.withScrub(ScrubStatus.NONE.started(cluster.newId(), "")));
        cluster.await("the scrub", () -> status().scrub().running().isEmpty());
        return status().scrub();
    }

    List<Machine> inSyncNodes() {
        return record().members().stream()
                .filter(Member::inSync)
                .map(member -> cluster.machine(member.node()))
                .toList();
    }

    boolean healthy() {
        return record().members().stream().allMatch(Member::inSync);
    }

    boolean rebuilding() {
        return status().replicas().stream().anyMatch(replica -> replica.rebuildPercent() != null);
    }

    /** What the target says that it waits for. */
    String targetMessage() {
        return status().target() == null ? "" : status().target().message();
    }

    /** Waits until the volume is exported. */
    Lun lun() {
        cluster.await("the LUN", () -> findLun() != null && serving());
        return findLun();
    }

    UUID replicaOn(Machine node) {
        return record().members().stream()
                .filter(member -> member.node().equals(node.name))
                .map(member -> UUID.fromString(member.replicaId()))
                .findFirst()
                .orElseThrow();
    }

    SnapshotCopy copyOn(Machine node, String snapshotId) {
        return SnapshotCopy.newBuilder()
                .setReplicaId(replicaOn(node).toString())
                .setSerial(snapshot(snapshotId).serial())
                .build();
    }

    UUID id() {
        return UUID.fromString(record().volumeId());
    }

    private Machine target() {
        return cluster.machine(record().attachment().node());
    }

    private Lun findLun() {
        return target().running()
                ? target().agent().lun(name, record().attachment().id())
                : null;
    }

    private boolean serving() {
        TargetStatus target = status().target();
        return target != null
                && target.attachmentId().equals(record().attachment().id())
                && target.state() == TargetStatus.State.SERVING;
    }

    private BlockVolume resource() {
        return cluster.api.etcd.volumes().get(name).orElseThrow();
    }

    private BlockVolumeStatus status() {
        return resource().status();
    }

    private VolumeRecord record() {
        return status().record();
    }

    private void plan(UnaryOperator<VolumeRecord> change) {
        edit(status -> status.withRecord(
                change.apply(status.record()).withEpoch(status.record().epoch() + 1)));
    }

    private void edit(UnaryOperator<BlockVolumeStatus> change) {
        write(change.apply(status()), status().origin());
    }

    /** Keeps the status's size equal to the record's, as the planner does. */
    private void write(BlockVolumeStatus status, Origin origin) {
        cluster.api
                .etcd
                .volumes()
                .updateStatus(resource()
                        .withStatus(new BlockVolumeStatus(
                                status.phase(),
                                status.message(),
                                status.observedGeneration(),
                                status.record().sizeBytes(),
                                status.inSyncReplicas(),
                                status.replicas(),
                                status.record(),
                                status.tombstones(),
                                status.target(),
                                status.scrub(),
                                origin,
                                status.revert(),
                                status.afterlife(),
                                status.conditions())));
    }

    private static <T> List<T> plus(List<T> list, T item) {
        return Stream.concat(list.stream(), Stream.of(item)).toList();
    }
}
