package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Op;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the record and the replica set in step, one change at a time: the commit first, then the replicas store the
 * new record, and only then does the set settle.
 */
final class Membership {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private final Incarnation incarnation;
    private final ReplicaSet replicas;
    private final Committer committer;
    private final Target target;
    private VolumeRecord record;
    private ReplicaLabel storedLabel;
    private boolean busy;
    private @Nullable Link caughtUp;
    private @Nullable Link knowsNewerRecord;
    private boolean attachmentFailed;
    private @Nullable Runnable afterBootIsRecorded;

    Membership(Incarnation incarnation, Committer committer, VolumeRecord record) {
        this.incarnation = incarnation;
        this.replicas = incarnation.replicas;
        this.committer = committer;
        this.target = incarnation.target;
        this.record = record;
        this.storedLabel = labelOf(target, record);
        target.grow(storedLabel.getVolume().getSizeBytes());
    }

    private static ReplicaLabel labelOf(Target target, VolumeRecord record) {
        VolumeDescription volume = target.assignment().getVolume();
        return ReplicaLabel.newBuilder()
                .setVolume(volume.toBuilder().setSizeBytes(Math.max(volume.getSizeBytes(), record.getSizeBytes())))
                .setRecord(record)
                .build();
    }

    VolumeRecord record() {
        return record;
    }

    ReplicaLabel label() {
        return labelOf(target, record);
    }

    /** Continues in any case; then each link is down, or its replica has a new generation. */
    void raiseGeneration(List<Link> links, Runnable next) {
        target.generations.keepOnly(record.getMembersList());
        target.generations.raise(links, label(), next);
    }

    /** Every member of the volume is in sync and up, and no change is under way. */
    boolean whole() {
        return !busy && replicas.settled() && replicas.inSync().size() == record.getMembersCount();
    }

    /** The joiner has flushed all that the others have. */
    void admit(Link joiner) {
        caughtUp = joiner;
        incarnation.poke();
    }

    boolean admitting() {
        return replicas.joinerCounts() || (caughtUp != null && caughtUp.up());
    }

    /** If the record is still ours, yet this replica has seen a newer one, then it was restored from a backup. */
    void haltIfRestored(Link link) {
        knowsNewerRecord = link;
    }

    void failAttachment() {
        attachmentFailed = true;
        incarnation.poke();
    }

    /** Records that a consumer may be running in this boot of the node. */
    void recordBoot(Runnable next) {
        afterBootIsRecorded = next;
        incarnation.poke();
    }

    void advance() {
        if (busy) {
            return;
        }
        VolumeRecord planned = target.record();
        if (planned.getEpoch() > record.getEpoch() && !adopt(planned, Committer.inSyncIds(record))) {
            return;
        }
        dismissUnwanted();
        List<Link> healthy = replicas.healthy();
        if (knowsNewerRecord != null) {
            String reason = knowsNewerRecord + " knows a newer record than the control plane; run `stowage recover`";
            commit(committer.basedOn(record).setHalted(reason));
        } else if (attachmentFailed) {
            commit(committer.basedOn(record).setAttachmentFailed(true));
        } else if (healthy.isEmpty()) {
            incarnation.reopen("no in-sync replica is left: " + describeLoss());
        } else if (healthy.size() < replicas.inSync().size()) {
            drop(healthy);
        } else if (caughtUp != null && caughtUp.up()) {
            List<Link> joined = new ArrayList<>(healthy);
            joined.add(caughtUp);
            replicas.countJoiner();
            commitInSync(joined);
        } else if (afterBootIsRecorded != null && !incarnation.consumerIsRunning()) {
            commit(committer.basedOn(record).setServedBootId(target.ports.bootId()));
        } else if (!label().equals(storedLabel)) {
            storeRecord();
        } else if (afterBootIsRecorded != null) {
            Runnable next = afterBootIsRecorded;
            afterBootIsRecorded = null;
            next.run();
        } else {
            CommitRequest.Builder request = committer.basedOn(record);
            if (incarnation.advanceServices(request)) {
                raiseAndCommit(request, healthy);
            }
        }
    }

    /** The commit carries the new generation, so a copy that lacks a snapshot or a revert is known as an earlier one. */
    private void raiseAndCommit(CommitRequest.Builder request, List<Link> links) {
        busy = true;
        raiseGeneration(links, () -> {
            if (links.stream().allMatch(Link::up)) {
                commit(request);
            } else {
                finish();
            }
        });
    }

    private String describeLoss() {
        return String.join(
                "; ",
                replicas.inSync().stream()
                        .filter(Link::down)
                        .map(link -> link + ": " + link.reason())
                        .toList());
    }

    private void dismissUnwanted() {
        for (Link link : replicas.healthy()) {
            Peer.Fate fate = incarnation.peer(link.replicaId()).getFate();
            int others = replicas.healthy().size() - 1;
            if (fate == Peer.Fate.GONE && others > 0) {
                link.fail("its pool was given up");
            } else if (fate == Peer.Fate.RETIRE
                    && others >= Math.max(1, target.assignment().getVolume().getReplicas())) {
                link.fail("it is no longer needed");
            }
        }
    }

    /** The survivors flush first: the dropped replica may hold the only other copy of an acknowledged write. */
    private void drop(List<Link> survivors) {
        busy = true;
        Countdown flushes = new Countdown(() -> {
            if (survivors.stream().allMatch(Link::up)) {
                LOG.warn("{}: dropping {}", target.name(), describeLoss());
                commitInSync(survivors);
            } else {
                finish();
            }
        });
        for (Link link : survivors) {
            link.require(Op.FLUSH, flushes.step());
        }
        raiseGeneration(survivors, flushes.step());
        flushes.start();
    }

    private void commitInSync(List<Link> links) {
        commit(committer
                .basedOn(record)
                .clearInSyncReplicaIds()
                .addAllInSyncReplicaIds(links.stream().map(Link::replicaId).toList()));
    }

    private void commit(CommitRequest.Builder request) {
        busy = true;
        List<String> before = Committer.inSyncIds(record);
        committer.commit(request, live -> {
            if (live.getEpoch() <= request.getExpectedEpoch()) {
                incarnation.reopen("the control plane refused a commit, or its record went back");
                return;
            }
            boolean applied = live.getTargetCommits() > record.getTargetCommits();
            if (applied && request.getReverted()) {
                incarnation.reverted();
            }
            if (adopt(live, applied ? request.getInSyncReplicaIdsList() : before)) {
                storeRecord();
            }
        });
    }

    /** Takes a newer record as ours, or ends the incarnation if somebody else has decided about the volume. */
    private boolean adopt(VolumeRecord newer, List<String> expectedInSync) {
        if (endIfForeign(newer, expectedInSync)) {
            return false;
        }
        record = newer;
        return true;
    }

    /** For an opening that waits: a recovery may have named other replicas than those that it waits for. */
    boolean endIfOvertaken() {
        VolumeRecord planned = target.record();
        return planned.getEpoch() > record.getEpoch() && endIfForeign(planned, Committer.inSyncIds(record));
    }

    private boolean endIfForeign(VolumeRecord newer, List<String> expectedInSync) {
        List<String> inSync = Committer.inSyncIds(newer);
        if (!committer.isOurs(newer)
                || inSync.size() != expectedInSync.size()
                || !inSync.containsAll(expectedInSync)
                || !newer.getHalted().isEmpty()
                || !newer.getNeededFeaturesList().equals(record.getNeededFeaturesList())
                || newer.getAttachment().getFailed()
                || incarnation.revertChanges(newer)) {
            incarnation.reopen("the record has changed");
            return true;
        }
        return false;
    }

    private void storeRecord() {
        busy = true;
        List<String> inSync = Committer.inSyncIds(record);
        List<Link> links = new ArrayList<>(replicas.inSync());
        Link joiner = replicas.joiner();
        if (joiner != null && replicas.joinerCounts()) {
            links.add(incarnation.isLocal(joiner.member) ? 0 : links.size(), joiner);
        }
        links.removeIf(link -> !inSync.contains(link.replicaId()));
        ReplicaLabel label = label();
        Countdown stores = new Countdown(() -> {
            if (replicas.reader() == null) {
                // A joiner may have come in since, but the requests that found no replica wait for an opening.
                incarnation.reopen("no in-sync replica is left: " + describeLoss());
                return;
            }
            storedLabel = label;
            target.grow(label.getVolume().getSizeBytes());
            if (links.contains(caughtUp)) {
                caughtUp = null;
            }
            finish();
            replicas.settle(links);
            target.waitingFor("");
        });
        for (Link link : links) {
            link.store(label, stores.step());
        }
        // It takes live writes, so it must grow with the rest.
        if (joiner != null && joiner.up() && !links.contains(joiner)) {
            joiner.store(label, stores.step());
        }
        stores.start();
    }

    private void finish() {
        busy = false;
        incarnation.poke();
    }
}
