package io.stowage.operator.recovery;

import io.stowage.crds.Attachment;
import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.Parity;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.StoragePool;
import io.stowage.crds.Tombstone;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.index.PoolOwners;
import io.stowage.operator.wire.Records;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.Features;
import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.ReplicaLabel;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the pools know of one volume, and the record that follows from it. Pure. */
final class Evidence {
    /** A replica and its label. */
    record FoundReplica(String replicaId, StoragePool pool, ReplicaLabel label) {
        Member asMember() {
            return new Member(
                    replicaId,
                    pool.status().poolId(),
                    pool.getSpec().node(),
                    false,
                    true,
                    ReplicaLabels.shardOf(label, replicaId));
        }
    }

    private static final Comparator<FoundReplica> AGE = Comparator.comparing(
                    (FoundReplica found) -> found.label().hasRecord())
            .thenComparingLong(found -> found.label().getRecord().getTargetCommits())
            .thenComparingLong(found -> found.label().getRecord().getEpoch());

    private final String volumeId;
    private final Map<String, StoragePool> poolsById;
    private final List<StoragePool> pools;
    private final Map<String, FoundReplica> found = new TreeMap<>();
    private final BlockVolumeStatus known;

    /** {@code known} is the status of the volume's resource, if it has one. */
    Evidence(String volumeId, List<FoundReplica> unknown, BlockVolumeStatus known, List<StoragePool> pools) {
        this.volumeId = volumeId;
        this.known = known;
        this.pools = pools;
        poolsById =
                pools.stream().collect(Collectors.toMap(pool -> pool.status().poolId(), pool -> pool, PoolOwners::of));
        unknown.forEach(replica -> found.put(replica.replicaId(), replica));
        for (Member member : known.members()) {
            String label = known.replicaOf(member).label();
            StoragePool pool = poolsById.get(member.poolId());
            if (label != null && pool != null) {
                found.put(member.replicaId(), new FoundReplica(member.replicaId(), pool, ReplicaLabels.decode(label)));
            }
        }
    }

    /** Throws if this build lacks a feature that a label or the record needs, as it may then misjudge their order. */
    Optional<ReplicaLabel> newest() {
        List<String> needed = Stream.concat(
                        found.values().stream().map(replica -> Features.neededBy(replica.label())),
                        Stream.of(known.neededFeatures()))
                .flatMap(Collection::stream)
                .toList();
        Features.refusal("the volume", needed, "this command").ifPresent(why -> {
            throw new IllegalStateException(why);
        });
        return found.values().stream().max(AGE).map(FoundReplica::label);
    }

    /** Whether a pool has more unknown replicas than its status lists, and this volume's may be among the rest. */
    boolean truncated() {
        return pools.stream()
                .filter(StoragePool::ready)
                .map(StoragePool::status)
                .anyMatch(status ->
                        status.unknownReplicaCount() > status.unknownReplicas().size()
                                && status.unknownReplicas().getLast().volumeId().compareTo(volumeId) <= 0
                                && found.values().stream()
                                        .noneMatch(replica ->
                                                replica.pool().status().poolId().equals(status.poolId())));
    }

    /**
     * The reasons why a newer record may exist unseen. Each record is stored by replicas that were in sync in the one
     * before. So if every replica that is in sync in the newest label was found, there is no later record. Otherwise it
     * could be in any pool.
     */
    List<String> gaps(ReplicaLabel newest) {
        List<Member> unseen = Records.fromWire(newest.getRecord()).members().stream()
                .filter(member -> member.inSync() && !found.containsKey(member.replicaId()))
                .toList();
        if (newest.hasRecord() && unseen.isEmpty()) {
            return List.of();
        }
        Set<String> gaps = new TreeSet<>();
        pools.stream()
                .filter(pool -> !pool.ready() && !pool.getSpec().forget())
                .forEach(pool -> gaps.add("pool " + pool.name() + " is not reporting"));
        unseen.stream()
                .filter(member -> !poolsById.containsKey(member.poolId()))
                .forEach(member -> gaps.add("pool " + member.poolId() + " on " + member.node() + " is missing"));
        // A pool's status may be as old as the backup, so a replica that it does not list may still be there.
        Stream<Member> expected = Stream.concat(
                known.members().stream().filter(member -> awaited(member.replicaId())),
                unseen.stream()
                        .filter(member -> known.replica(member.replicaId()).isEmpty()));
        expected.flatMap(member -> Stream.ofNullable(poolsById.get(member.poolId())))
                .filter(StoragePool::ready)
                .forEach(pool -> gaps.add("pool " + pool.name() + " has not reported its replica yet"));
        if (!newest.hasRecord()
                && firstReplicas().size()
                        < newest.getVolume().getReplicas()
                                + parityOfFirst(newest)
                                        .map(parity -> parity.scheme().shards())
                                        .orElse(0)) {
            gaps.add("its replicas were never opened, but not all of the first ones were found");
        }
        return List.copyOf(gaps);
    }

    /** The status to store, whose record is newer than every label. Empty if no replica can be a source. */
    Optional<BlockVolumeStatus> status(ReplicaLabel newest, @Nullable AttachmentRequest request) {
        VolumeRecord stored = Records.fromWire(newest.getRecord());
        Set<String> inSync = newest.hasRecord() ? agreedInSync(stored) : firstReplicas();

        Map<String, Member> members = new LinkedHashMap<>();
        stored.members().forEach(member -> members.put(member.replicaId(), member));
        found.values().forEach(replica -> members.putIfAbsent(replica.replicaId(), replica.asMember()));
        known.members().forEach(member -> members.putIfAbsent(member.replicaId(), member));
        // The replicas that are not in sync get a full rebuild, since dirty marks may no longer cover what they lack.
        List<Member> kept = members.values().stream()
                .map(member ->
                        member.withSync(inSync.contains(member.replicaId()), !inSync.contains(member.replicaId())))
                .sorted(Comparator.comparing(member -> !member.inSync()))
                .limit(
                        members.values().stream().allMatch(Member::mirrors)
                                ? VolumeRecord.MEMBERS_MAX
                                : VolumeRecord.PARITY_MEMBERS_MAX)
                .toList();

        List<VolumeRecord> all = Stream.concat(
                        found.values().stream()
                                .map(replica -> Records.fromWire(replica.label().getRecord())),
                        Stream.ofNullable(known.record()))
                .toList();
        long epoch = all.stream().mapToLong(VolumeRecord::epoch).max().orElse(0) + 1;
        long commits = all.stream().mapToLong(VolumeRecord::targetCommits).max().orElse(0) + 1;
        long sizeBytes = Math.max(
                newest.getVolume().getSizeBytes(),
                all.stream().mapToLong(VolumeRecord::sizeBytes).max().orElse(0));
        VolumeRecord record = new VolumeRecord(
                volumeId,
                epoch,
                commits,
                survivingAttachment(stored, request),
                stored.incarnation(),
                kept,
                "",
                sizeBytes,
                stored.snapshots(),
                stored.revert(),
                Stream.concat(
                                all.stream().flatMap(each -> each.neededFeatures().stream()),
                                kept.stream()
                                        .filter(member -> !member.mirrors())
                                        .map(_ -> Features.PARITY))
                        .distinct()
                        .sorted()
                        .toList(),
                newest.hasRecord() ? stored.parity() : parityOfFirst(newest).orElse(null),
                // No label has these two, so they stay as the control plane has them.
                known.sharers(),
                Optional.ofNullable(known.record())
                        .map(VolumeRecord::reservations)
                        .orElse(null));
        if (!record.heldByThose(Member::inSync)) {
            return Optional.empty();
        }
        List<Tombstone> tombstones = known.tombstones().stream()
                .filter(tombstone -> !members.containsKey(tombstone.replicaId()))
                .toList();
        return Optional.of(new BlockVolumeStatus(
                        BlockVolumeStatus.Phase.PENDING,
                        "it was just recovered",
                        0,
                        sizeBytes,
                        0,
                        kept.stream().map(this::replica).toList(),
                        record,
                        tombstones,
                        null,
                        known.scrub(),
                        null,
                        known.revert(),
                        null,
                        known.conditions())
                .withNfs(known.nfs())
                .withNfsClientAddresses(known.nfsClientAddresses()));
    }

    /**
     * Keeps the attachment if its node still asks for it: a mount that has waited out the outage needs the same one.
     */
    private static @Nullable Attachment survivingAttachment(VolumeRecord stored, @Nullable AttachmentRequest request) {
        Attachment attachment = stored.attachment();
        return attachment != null
                        && attachment.exported()
                        && request != null
                        && request.node().equals(attachment.node())
                ? attachment.withRequest(request.request())
                : null;
    }

    /**
     * The replicas to count as in sync. A target that opened a restored record may have stored it on a stale replica
     * before it noticed. So a replica counts only if no in-sync member's own label excludes it, which at worst costs a
     * needless rebuild. The label of a replica that went back in time is ignored.
     */
    private Set<String> agreedInSync(VolumeRecord stored) {
        Set<String> named = inSyncIds(stored);
        Set<String> agreed = new TreeSet<>(named);
        for (String id : named) {
            FoundReplica replica = found.get(id);
            if (replica != null && replica.label().hasRecord() && Generations.of(replica.label()) >= generation(id)) {
                agreed.retainAll(inSyncIds(Records.fromWire(replica.label().getRecord())));
            }
        }
        return stored.heldByThose(
                        member -> agreed.contains(member.replicaId()) && found.containsKey(member.replicaId()))
                ? agreed
                : named;
    }

    /** The highest generation that the resource or any label knows the replica to have reached. */
    private long generation(String replicaId) {
        LongStream inLabels = found.values().stream()
                .mapToLong(replica -> Math.max(
                        replica.replicaId().equals(replicaId) ? replica.label().getGeneration() : 0,
                        replica.label().getMemberGenerationsOrDefault(replicaId, 0)));
        return inLabels.reduce(
                known.replica(replicaId).map(ReplicaStatus::generation).orElse(0L), Math::max);
    }

    private static Set<String> inSyncIds(VolumeRecord record) {
        return record.members().stream()
                .filter(Member::inSync)
                .map(Member::replicaId)
                .collect(Collectors.toSet());
    }

    /** For a volume that was never opened. A clone of a mirror starts without shards, whatever its spec says. */
    private Optional<Parity> parityOfFirst(ReplicaLabel newest) {
        return ReplicaLabels.parityOf(newest.getVolume())
                .filter(_ -> found.values().stream()
                        .anyMatch(replica ->
                                ReplicaLabels.startsWithShards(replica.label().getVolume())))
                .map(scheme -> new Parity(scheme.dataShards(), scheme.parityShards(), 0));
    }

    private Set<String> firstReplicas() {
        return found.values().stream()
                .filter(replica -> !ReplicaLabels.ofJoiner(replica.label().getVolume()))
                .map(FoundReplica::replicaId)
                .collect(Collectors.toSet());
    }

    private boolean awaited(String replicaId) {
        return !found.containsKey(replicaId)
                && known.replica(replicaId)
                        .filter(replica -> replica.presence() != Presence.LOST)
                        .isPresent();
    }

    /**
     * A replica that was not found is marked as present. Its agent then reports whether it is lost, and never creates
     * an empty one in its place.
     */
    private ReplicaStatus replica(Member member) {
        StoragePool pool = poolsById.get(member.poolId());
        boolean lost =
                pool != null && pool.ready() && !found.containsKey(member.replicaId()) && !awaited(member.replicaId());
        String poolName = pool != null
                ? pool.name()
                : known.replica(member.replicaId()).map(ReplicaStatus::pool).orElse("");
        return ReplicaStatus.of(member.replicaId(), member.node(), poolName, lost ? Presence.LOST : Presence.PRESENT)
                .withGenerationAtLeast(generation(member.replicaId()));
    }
}
