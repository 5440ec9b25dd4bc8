package io.stowage.volume.membership;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Op;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.MembershipRules.Boot;
import io.stowage.volume.membership.MembershipRules.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the record and the replica set in step, one change at a time. A change is committed first, then the replicas
 * store the new record, and only then does the set settle. {@link MembershipRules} says which change is next.
 */
public final class Membership {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    /** What membership tells and asks its incarnation. */
    public interface Listener {
        void scheduleAdvance();

        /** The incarnation cannot go on. */
        void reopen(String reason);

        /** Whether the record asks for a new revert, or cancels one that is under way. */
        boolean changesRevert(VolumeRecord newer);

        /** The commit that ends a revert was applied. */
        void revertCommitted();
    }

    private final VolumeView volume;
    private final WaitReason waitReason;
    private final MemberGenerations generations;
    private final MemberSets members;
    private final Committer committer;
    private final SharingCommits sharing;
    private final Listener listener;
    private VolumeRecord record;
    private ReplicaLabel storedLabel;
    private boolean changing;

    // What others have found or asked for, as input to the rules.
    private final List<Link> caughtUp = new ArrayList<>();
    private @Nullable Link knowsNewerRecord;
    private boolean consumerLostWrites;
    private boolean bootAwaited;

    /** The record is the one that the incarnation's opening commit made. */
    public Membership(
            VolumeView volume,
            WaitReason waitReason,
            MemberGenerations generations,
            MemberSets members,
            Committer committer,
            SharingCommits sharing,
            VolumeRecord record,
            Listener listener) {
        this.sharing = sharing;
        this.volume = volume;
        this.waitReason = waitReason;
        this.generations = generations;
        this.members = members;
        this.committer = committer;
        this.listener = listener;
        this.record = record;
        this.storedLabel = labelOf(volume, record);
        volume.grow(storedLabel.getVolume().getSizeBytes());
    }

    private static ReplicaLabel labelOf(VolumeView volume, VolumeRecord record) {
        VolumeDescription described = volume.assignment().getVolume();
        return ReplicaLabel.newBuilder()
                .setVolume(
                        described.toBuilder().setSizeBytes(Math.max(described.getSizeBytes(), record.getSizeBytes())))
                .setRecord(
                        record.getSharersCount() == 0 && !record.hasReservations()
                                ? record
                                : record.toBuilder()
                                        .clearSharers()
                                        .clearReservations()
                                        .build())
                .build();
    }

    /** The record that this incarnation acts on. */
    public VolumeRecord record() {
        return record;
    }

    public ReplicaLabel label() {
        return labelOf(volume, record);
    }

    /** When the continuation runs, each replica has stored a new generation or its link is down. */
    public void raiseGeneration(List<Link> links, Runnable next) {
        generations.keepOnly(record.getMembersList());
        generations.raise(links, label(), next);
    }

    /** Every member of the set is in sync and up, and no change is under way. */
    public boolean allInSync(ReplicaSet set) {
        return !changing
                && set.settled()
                && set.inSync().size()
                        == record.getMembersList().stream()
                                .filter(set.redundancy()::includes)
                                .count();
    }

    /** Whether something may rely on writes that were acknowledged: on this node or, with sharers, on any of theirs. */
    public boolean consumerIsRunning() {
        return isShared() ? !sharing.withRunningConsumers(record).isEmpty() : bootIsRecorded();
    }

    boolean isShared() {
        return record.getSharersCount() > 0;
    }

    private boolean bootIsRecorded() {
        return record.getAttachment().getServedBootId().equals(volume.bootId());
    }

    /** The consumer was resumed from an earlier image of this node, so its caches no longer match the replicas. */
    public boolean consumerWentBack() {
        return generations.targetWentBack() && bootIsRecorded();
    }

    /** Asks to count the joiner as in sync. It must have flushed all that the others have. */
    public void admit(Link joiner) {
        Invariant.check(
                joiner.equals(members.setOf(joiner).joiner()), "a replica takes live writes before it is admitted");
        caughtUp.removeIf(Link::down);
        caughtUp.add(joiner);
        listener.scheduleAdvance();
    }

    public boolean admitting() {
        return members.admissionPending() || nextToAdmit().isPresent();
    }

    private Optional<Link> nextToAdmit() {
        return caughtUp.stream().filter(Link::up).findFirst();
    }

    /**
     * This replica has seen a newer record than ours. If another target made it, the commit of the halt is refused and
     * this incarnation ends. If the commit is applied, the control plane was restored from a backup, and a halt is
     * right.
     */
    public void haltIfRestored(Link link) {
        knowsNewerRecord = link;
    }

    public void failAttachment() {
        consumerLostWrites = true;
        listener.scheduleAdvance();
    }

    /** Asks to record that a consumer may be running in this boot of the node. START_SERVING follows. */
    public void recordBoot() {
        bootAwaited = true;
        listener.scheduleAdvance();
    }

    /** Starts the next step, and returns it. START_SERVING and IDLE are for the caller to act on. */
    public Step advance() {
        if (changing) {
            return Step.WAIT;
        }
        VolumeRecord planned = volume.newestRecord();
        if (planned.getEpoch() > record.getEpoch() && !adopt(planned, Committer.inSyncIds(record))) {
            return Step.WAIT;
        }
        dismissUnwanted();
        Step step = MembershipRules.next(facts());
        switch (step) {
            case HALT ->
                commit(newCommit()
                        .setHalted(knowsNewerRecord
                                + " knows a newer record than the control plane; run `stowage recover`"));
            case FAIL_ATTACHMENT -> commit(failure());
            case REOPEN -> reopenWithoutReplicas();
            case DROP -> drop(members.inSyncAndUp());
            case ADMIT -> commitAdmission(nextToAdmit().orElseThrow());
            case RECORD_BOOT -> commit(newCommit().setServedBootId(volume.bootId()));
            case STORE_LABEL -> storeLabel();
            case START_SERVING -> bootAwaited = false;
            case WAIT, IDLE -> {}
        }
        return step;
    }

    private MembershipRules.Facts facts() {
        Boot boot = Boot.NOT_AWAITED;
        if (bootAwaited) {
            boot = bootIsRecorded() ? Boot.RECORDED : Boot.UNRECORDED;
        }
        return new MembershipRules.Facts(
                knowsNewerRecord != null,
                consumerLostWrites,
                members.inSync().size(),
                enoughAreUp() ? members.inSyncAndUp().size() : 0,
                nextToAdmit().isPresent(),
                boot,
                label().equals(storedLabel));
    }

    /** With sharers it ends only this target, and marks those whose present boot must not go on under the next. */
    private CommitRequest.Builder failure() {
        CommitRequest.Builder commit = newCommit().setAttachmentFailed(true);
        sharing.withRunningConsumers(record).stream()
                .filter(sharer -> !consumerWentBack() || sharer.getNode().equals(volume.node()))
                .forEach(sharer -> commit.addSharers(sharer.toBuilder().setLostWrites(true)));
        return commit;
    }

    /** A commit that changes nothing yet. */
    public CommitRequest.Builder newCommit() {
        return committer.basedOn(record);
    }

    /**
     * Commits a snapshot or the end of a revert, after {@link #advance} has returned IDLE. The commit carries a new
     * generation, so that a copy of a replica from before it is known as an earlier one.
     */
    public void raiseAndCommit(CommitRequest.Builder request) {
        Invariant.check(!changing, "the record changes by one commit at a time");
        changing = true;
        List<Link> links = members.inSync();
        raiseGeneration(links, () -> {
            if (links.stream().allMatch(Link::up)) {
                commit(request);
            } else {
                endChange();
            }
        });
    }

    private boolean enoughAreUp() {
        return members.suffice(members.inSyncAndUp());
    }

    private void reopenWithoutReplicas() {
        boolean anyReplica =
                members.inSyncAndUp().stream().anyMatch(link -> link.member().getShard() == 0);
        listener.reopen(
                (anyReplica ? "too few in-sync shards are left: " : "no in-sync replica is left: ") + describeLoss());
    }

    private String describeLoss() {
        return members.inSync().stream()
                .filter(Link::down)
                .map(link -> link + ": " + link.reason())
                .collect(Collectors.joining("; "));
    }

    private void dismissUnwanted() {
        int wanted = volume.assignment().getVolume().getReplicas();
        for (Link link : members.inSyncAndUp()) {
            Peer.Fate fate = volume.peer(link.replicaId()).getFate();
            if (fate != Peer.Fate.STAY) {
                ReplicaSet set = members.setOf(link);
                List<Link> others = new ArrayList<>(set.inSyncAndUp());
                others.remove(link);
                MembershipRules.reasonToDismiss(
                                fate,
                                set.redundancy().suffices(others),
                                set.redundancy().replaced(link, others, wanted))
                        .ifPresent(link::fail);
            }
        }
    }

    /** The survivors flush first: the dropped replica may hold the only flushed copy of an acknowledged write. */
    private void drop(List<Link> survivors) {
        changing = true;
        Countdown flushes = new Countdown(() -> {
            if (survivors.stream().allMatch(Link::up)) {
                LOG.warn("{}: dropping {}", volume.name(), describeLoss());
                commitInSync(survivors);
            } else {
                endChange();
            }
        });
        for (Link link : survivors) {
            link.require(Op.FLUSH, flushes.step());
        }
        raiseGeneration(survivors, flushes.step());
        flushes.start();
    }

    private void commitAdmission(Link joiner) {
        List<Link> joined = new ArrayList<>(members.inSyncAndUp());
        joined.add(joiner);
        members.setOf(joiner).beginAdmission();
        commitInSync(joined);
    }

    private void commitInSync(List<Link> links) {
        Invariant.check(members.suffice(links), "the record keeps enough members in sync to hold the volume");
        commit(newCommit()
                .clearInSyncReplicaIds()
                .addAllInSyncReplicaIds(links.stream().map(Link::replicaId).toList()));
    }

    private void commit(CommitRequest.Builder request) {
        changing = true;
        List<String> before = Committer.inSyncIds(record);
        committer.commit(request, live -> {
            if (live.getEpoch() <= request.getExpectedEpoch()) {
                listener.reopen("the control plane refused a commit, or its record went back");
                return;
            }
            boolean applied = live.getTargetCommits() > record.getTargetCommits();
            if (applied && request.getReverted()) {
                listener.revertCommitted();
            }
            if (adopt(live, applied ? request.getInSyncReplicaIdsList() : before)) {
                storeLabel();
            }
        });
    }

    /** Takes a newer record as ours, or ends the incarnation and returns false. */
    private boolean adopt(VolumeRecord newer, List<String> expectedInSync) {
        if (reopenUnlessCompatible(newer, expectedInSync)) {
            return false;
        }
        Invariant.check(newer.getEpoch() > record.getEpoch(), "an incarnation's epoch only rises");
        record = newer;
        return true;
    }

    /**
     * For use while fencing waits: a recovery may have named other replicas. Says whether the incarnation has ended.
     */
    public boolean reopenIfOvertaken() {
        VolumeRecord planned = volume.newestRecord();
        return planned.getEpoch() > record.getEpoch() && reopenUnlessCompatible(planned, Committer.inSyncIds(record));
    }

    private boolean reopenUnlessCompatible(VolumeRecord newer, List<String> expectedInSync) {
        boolean compatible = committer.isOurs(newer)
                && MembershipRules.mayContinue(record, newer, expectedInSync)
                && !listener.changesRevert(newer);
        if (!compatible) {
            listener.reopen("the record has changed");
        }
        return !compatible;
    }

    private void storeLabel() {
        changing = true;
        List<Link> links = linksInRecord();
        ReplicaLabel label = label();
        Countdown stores = new Countdown(() -> labelStored(label, links));
        for (Link link : links) {
            link.storeLabel(label, stores.step());
        }
        // A joiner takes live writes, so it must grow with the rest.
        for (ReplicaSet set : members.sets()) {
            Link joiner = set.joiner();
            if (joiner != null && joiner.up() && !links.contains(joiner)) {
                joiner.storeLabel(label, stores.step());
            }
        }
        stores.start();
    }

    /** The links of the replicas that the record counts as in sync, the local one first. */
    private List<Link> linksInRecord() {
        List<String> inSync = Committer.inSyncIds(record);
        List<Link> links = new ArrayList<>(members.inSync());
        for (ReplicaSet set : members.sets()) {
            Link joiner = set.joiner();
            if (joiner != null && set.admissionPending()) {
                links.add(volume.isLocal(joiner.member()) ? 0 : links.size(), joiner);
            }
        }
        links.removeIf(link -> !inSync.contains(link.replicaId()));
        Invariant.check(
                links.stream().map(Link::replicaId).toList().containsAll(inSync),
                "each in-sync replica of the record has a link");
        return links;
    }

    private void labelStored(ReplicaLabel label, List<Link> links) {
        if (!enoughAreUp()) {
            // Reopen even if a joiner was just admitted: reads that found no replica up are retried only by an opening.
            reopenWithoutReplicas();
            return;
        }
        storedLabel = label;
        volume.grow(label.getVolume().getSizeBytes());
        caughtUp.removeAll(links);
        endChange();
        members.settle(links);
        waitReason.set("");
    }

    private void endChange() {
        changing = false;
        listener.scheduleAdvance();
    }
}
