package io.stowage.operator.rig;

import io.stowage.operator.gateway.Commits;
import io.stowage.operator.wire.Records;
import io.stowage.operator.wire.ReplicaLabels;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.protocol.v1.SnapshotHold;
import io.stowage.protocol.v1.SnapshotTerms;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A target that does what its record and its peers ask, one commit at a time. */
final class ScriptedTarget {
    TargetAssignment assignment;

    private final Rig rig;
    private final String node;
    private final String incarnation;
    private VolumeRecord record;
    private VolumeRecord stored = VolumeRecord.getDefaultInstance();
    private ScrubResult scrub = ScrubResult.getDefaultInstance();
    private boolean open;
    private @Nullable SnapshotHold hold;

    ScriptedTarget(Rig rig, String node, TargetAssignment assignment) {
        this.rig = rig;
        this.node = node;
        this.assignment = assignment;
        incarnation = rig.newId().toString();
        record = assignment.getRecord();
    }

    /** False if the assignment is for another attachment. */
    boolean update(TargetAssignment later) {
        assignment = later;
        if (later.getRecord().getEpoch() > record.getEpoch()) {
            record = later.getRecord();
        }
        return later.getRecord()
                        .getAttachment()
                        .getId()
                        .equals(stored.getAttachment().getId())
                && later.getRecord().getHalted().isEmpty();
    }

    TargetReport report() {
        TargetReport.Builder report = TargetReport.newBuilder()
                .setVolumeId(record.getVolumeId())
                .setAttachmentId(assignment.getRecord().getAttachment().getId())
                .setState(open ? TargetReport.State.SERVING : TargetReport.State.OPENING)
                .setSizeBytes(stored.getSizeBytes())
                .putAllSetbacks(rig.setbacks)
                .setScrub(scrub);
        Optional.ofNullable(hold).ifPresent(report::setHold);
        if (open && record.hasParity()) {
            report.setUnfoldedBytes(rig.unfoldedBytes);
        }
        Optional.ofNullable(rig.reconcilePercent).ifPresent(report::setReconcilePercent);
        joiners()
                .forEach(member -> report.addRebuilds(
                        Rebuild.newBuilder().setReplicaId(member.getReplicaId()).setPercent(50)));
        return report.build();
    }

    boolean step() {
        List<Member> sources = record.getMembersList().stream()
                .filter(member -> member.getInSync() && reachable(member))
                .toList();
        if (!holdVolume(sources)
                || !record.getHalted().isEmpty()
                || !record.getAttachment()
                        .getId()
                        .equals(assignment.getRecord().getAttachment().getId())
                || sources.stream()
                        .anyMatch(member -> ReplicaLabels.aheadOf(replica(member).label, Records.fromWire(record)))) {
            return false;
        }
        if (open && !stored.equals(record)) {
            stored = record;
            sources.forEach(member -> replica(member).label = ReplicaLabel.newBuilder()
                    .setVolume(assignment.getVolume())
                    .setRecord(record)
                    .build());
            return true;
        }
        if (open && !rig.holdWork) {
            scrub = ScrubResult.newBuilder()
                    .setRequest(assignment.getScrubRequest())
                    .setCheckedBytes(record.getSizeBytes())
                    .build();
        }
        CommitRequest.Builder commit = CommitRequest.newBuilder()
                .setNode(node)
                .setVolumeName(assignment.getVolume().getName())
                .setVolumeId(record.getVolumeId())
                .setExpectedEpoch(record.getEpoch())
                .setAttachmentId(record.getAttachment().getId())
                .setIncarnation(incarnation);
        List<Member> inSync = open ? nextInSync(sources) : sources;
        inSync.forEach(member -> commit.addInSyncReplicaIds(member.getReplicaId()));
        boolean sameMembers = inSync.equals(
                record.getMembersList().stream().filter(Member::getInSync).toList());
        if (open && sameMembers && (rig.holdWork || !changeContent(sources, commit))) {
            return false;
        }
        CommitReply reply = Commits.commit(rig.store.volumes(), commit.build(), rig.clock);
        boolean news = reply.hasRecord() && !reply.getRecord().equals(record);
        record = news ? reply.getRecord() : record;
        open |= reply.getApplied();
        stored = stored.hasAttachment()
                ? stored
                : stored.toBuilder()
                        .setAttachment(assignment.getRecord().getAttachment())
                        .build();
        return news;
    }

    private List<Member> nextInSync(List<Member> sources) {
        List<Member> staying = sources.stream()
                .filter(member -> peer(member).getFate() == Peer.Fate.STAY)
                .toList();
        List<Member> next = new ArrayList<>(sources);
        next.removeIf(member -> !staying.contains(member)
                && (peer(member).getFate() == Peer.Fate.GONE
                        || staying.stream()
                                        .filter(other -> other.getShard() == member.getShard())
                                        .count()
                                >= (member.getShard() == 0
                                        ? assignment.getVolume().getReplicas()
                                        : 1)));
        for (Member joiner : rig.holdWork ? List.<Member>of() : joiners()) {
            replica(joiner).content = replica(sources.getFirst()).content;
            replica(joiner).snapshots.clear();
            replica(joiner).snapshots.putAll(replica(sources.getFirst()).snapshots);
            next.add(joiner);
        }
        return holdVolume(next) ? next : sources;
    }

    private boolean holdVolume(List<Member> members) {
        var these = Records.fromWire(
                record.toBuilder().clearMembers().addAllMembers(members).build());
        return these.heldBy(these.members());
    }

    private boolean changeContent(List<Member> sources, CommitRequest.Builder commit) {
        List<ScriptedAgent.Replica> replicas =
                sources.stream().map(this::replica).toList();
        if (record.hasRevert()) {
            Optional<Snapshot> goal = record.getSnapshotsList().stream()
                    .filter(snapshot ->
                            snapshot.getId().equals(record.getRevert().getSnapshotId()))
                    .findFirst();
            replicas.forEach(replica -> replica.content = goal.map(
                            snapshot -> Objects.requireNonNull(replica.snapshots.get(snapshot.getSerial())))
                    .orElse(""));
            commit.setReverted(true);
            return true;
        }
        for (Snapshot snapshot : record.getSnapshotsList()) {
            if (snapshot.getDeleting()) {
                hold = null;
                replicas.forEach(replica -> replica.snapshots.remove(snapshot.getSerial()));
                commit.addRemovedSnapshotIds(snapshot.getId());
                return true;
            }
            if (snapshot.getSerial() == 0) {
                SnapshotTerms terms = snapshot.getTerms();
                if (terms.getHoldSeconds() != 0 && terms.getReleasedSerial() != record.getTargetCommits()) {
                    hold = SnapshotHold.newBuilder()
                            .setSnapshotId(snapshot.getId())
                            .setSerial(record.getTargetCommits())
                            .build();
                    return false;
                }
                hold = null;
                if (snapshot.hasTerms() && !rig.losesOutcomes) {
                    commit.getSnapshotOutcomeBuilder()
                            .setRound(terms.getRound())
                            .setFrozen(terms.getFreeze());
                }
                replicas.forEach(replica -> replica.snapshots.put(record.getTargetCommits(), replica.content));
                commit.setTakenSnapshot(snapshot.toBuilder()
                        .setSerial(record.getTargetCommits())
                        .setSizeBytes(record.getSizeBytes()));
                return true;
            }
        }
        return false;
    }

    private List<Member> joiners() {
        return record.getMembersList().stream()
                .filter(member -> open
                        && !rig.sweeping
                        && !member.getInSync()
                        && peer(member).getMayRebuild()
                        && peer(member).getFate() == Peer.Fate.STAY
                        && reachable(member))
                .toList();
    }

    private Peer peer(Member member) {
        return assignment.getPeersList().stream()
                .filter(peer -> peer.getReplicaId().equals(member.getReplicaId()))
                .findFirst()
                .orElse(Peer.getDefaultInstance());
    }

    private boolean reachable(Member member) {
        return rig.agent(member.getNode()).serves(member.getReplicaId());
    }

    private ScriptedAgent.Replica replica(Member member) {
        return rig.agent(member.getNode()).replicas.get(member.getReplicaId());
    }
}
