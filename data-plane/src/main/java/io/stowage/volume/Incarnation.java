package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Op;
import io.stowage.replica.ReplicaConnector;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One opening of a volume, from its commit until its streams are lost. Opening again makes a new one, so no late answer
 * to an old one can be mistaken for current.
 */
final class Incarnation implements Link.Observer {
    private static final Logger LOG = LoggerFactory.getLogger(Incarnation.class);
    /** Of a megabyte each. One large unmap can call for a thousand. */
    private static final int REPAIRS_MAX = 12;

    final Target target;
    final Scope scope;
    final ReplicaSet replicas = new ReplicaSet();
    final RangeLocks locks = new RangeLocks();
    final Slots repairSlots;
    final Membership membership;
    final MarkCleaner cleaner;
    final Sweep sweep;
    final Snapshots snapshots;
    final Rejoining rejoining;
    private final Probes probes;
    private final Watchdog watchdog;
    private @Nullable Reverting reverting;
    private @Nullable Fencing fencing;
    private @Nullable Scrub scrub;
    private boolean serving;
    private boolean closing;
    private boolean poked;

    /** The record is the one that this incarnation's opening commit made. */
    Incarnation(Target target, Scope scope, Committer committer, VolumeRecord record) {
        this.target = target;
        this.scope = scope;
        this.repairSlots = new Slots(scope, REPAIRS_MAX);
        this.watchdog = new Watchdog(scope, replicas);
        this.membership = new Membership(this, committer, record);
        this.cleaner = new MarkCleaner(this);
        this.sweep = new Sweep(this);
        this.snapshots = new Snapshots(this);
        this.rejoining = new Rejoining(this);
        this.probes = new Probes(this);
    }

    void open() {
        fencing = new Fencing(this, this::fenced);
        fencing.start();
    }

    private void fenced(List<Link> links) {
        fencing = null;
        replicas.settle(links);
        poke();
        if (links.stream().anyMatch(link -> link.fault() == Link.Fault.STALE)) {
            return;
        }
        List<Link> answered = replicas.healthy();
        if (consumerWentBack()) {
            membership.failAttachment();
        } else if (!answered.stream().allMatch(Link::lostCache)) {
            answered.stream().filter(Link::lostCache).forEach(link -> link.fail("a power cut took its cache"));
            replicas.whenSettled(this::loadMarks);
        } else if (consumerIsRunning()) {
            membership.failAttachment();
        } else {
            LOG.warn("{}: a power cut hit every replica; writes that were not flushed may be lost", target.name());
            replicas.whenSettled(() -> replicas.sendToAll(Op.CLEAR_LOST_CACHE, this::loadMarks));
        }
    }

    private void loadMarks() {
        Map<Link, RoaringBitmap> marks = new LinkedHashMap<>();
        Countdown answers = new Countdown(() -> replicas.whenSettled(() -> sweep.begin(marks, () -> {
            if (record().getAttachment().getExported()) {
                membership.recordBoot(this::serve);
            } else {
                serve();
            }
        })));
        for (Link link : replicas.healthy()) {
            new Granules(link, target.sizeBytes())
                    .marks(marks.computeIfAbsent(link, _ -> new RoaringBitmap()), answers.step());
        }
        // It makes every copy from before this opening an earlier one, and overtakes the history that a salvage gave
        // up.
        membership.raiseGeneration(replicas.healthy(), answers.step());
        answers.start();
    }

    private void serve() {
        LOG.info(
                "{}: open at epoch {} with {} in sync",
                target.name(),
                record().getEpoch(),
                replicas.inSync().size());
        serving = true;
        target.serve(this);
        poke();
    }

    /** Something has changed: decide what to do, once, later in this turn. */
    void poke() {
        if (!poked) {
            poked = true;
            scope.execute(this::advance);
        }
    }

    private void advance() {
        poked = false;
        if (closing) {
            return;
        }
        if (fencing != null) {
            if (!membership.endIfOvertaken()) {
                fencing.decide();
            }
            return;
        }
        if (serving && consumerWentBack()) {
            reopen("this node went back in time");
            return;
        }
        membership.advance();
        if (scope.ended() || !serving) {
            return;
        }
        target.releaseHeld();
        cleaner.wake();
        if (sweep.finished()) {
            rejoining.advance();
            startScrub();
        }
        probes.advance();
    }

    /** Moves snapshots and reverts on, and adds what they have finished to the commit. Says whether they added any. */
    boolean advanceServices(CommitRequest.Builder commit) {
        if (!serving) {
            return false;
        }
        // First, since the end of a snapshot may be what a revert waits for.
        boolean snapshotsChanged = snapshots.advance(commit);
        if (!record().hasRevert()) {
            reverting = null;
        } else if (reverting == null && sweep.finished() && !snapshots.busy()) {
            reverting = Reverting.start(this, record().getRevert());
            target.waitingFor(reverting == null ? "the snapshot to revert to is not on the in-sync replicas" : "");
        }
        commit.setReverted(reverting != null && reverting.finished());
        return snapshotsChanged || commit.getReverted();
    }

    /** A revert that is under way cannot be redirected, so the volume opens again. */
    boolean revertChanges(VolumeRecord newer) {
        return reverting != null
                && (newer.hasRevert() ? !newer.getRevert().equals(reverting.revert) : !reverting.finished());
    }

    /** The commit that ends the revert was applied. A later one, even to the same snapshot, starts afresh. */
    void reverted() {
        reverting = null;
    }

    private void startScrub() {
        String request = target.scrubWanted();
        if (scrub == null && !request.isEmpty()) {
            scrub = new Scrub(this, request, result -> {
                scrub = null;
                target.scrubbed(result);
                poke();
            });
            scrub.start();
        }
    }

    OptionalDouble scrubbedShare() {
        return scrub == null ? OptionalDouble.empty() : OptionalDouble.of(scrub.share());
    }

    Link connect(Member member) {
        ReplicaConnector connector = isLocal(member) ? target.ports.local() : target.ports.remote();
        Link link =
                new Link(scope, member, connector, peer(member.getReplicaId()).getAddress(), this);
        watchdog.watch(link);
        link.fence(membership.label());
        return link;
    }

    @Override
    public void changed(Link link) {
        if (link.up()) {
            target.generations.learn(link.memberGenerations());
            target.generations.learn(link.replicaId(), link.generation());
        }
        if (link.down()) {
            if (link.fault() == Link.Fault.STALE) {
                membership.haltIfRestored(link);
            }
            if (serving) {
                target.backoff.failed(link);
            }
        }
        poke();
    }

    @Override
    public void waiting() {
        watchdog.wake();
    }

    void reopen(String reason) {
        end(reason);
        target.reopen(reason);
    }

    /** Leaves the replicas flushed and unmarked if it can. It commits nothing more, so it may never continue. */
    void tidy(Runnable next) {
        closing = true;
        if (serving && replicas.settled()) {
            cleaner.cleanNow(next);
        } else {
            next.run();
        }
    }

    void end(String reason) {
        scope.end();
        watchdog.endAll(reason);
    }

    VolumeRecord record() {
        return membership.record();
    }

    /** Whether something on this node may rely on writes that this attachment acknowledged. */
    boolean consumerIsRunning() {
        return record().getAttachment().getServedBootId().equals(target.ports.bootId());
    }

    /** Its caches would not match the replicas, which have gone on without it. */
    private boolean consumerWentBack() {
        return target.generations.targetWentBack() && consumerIsRunning();
    }

    boolean isLocal(Member member) {
        return member.getNode().equals(target.ports.node());
    }

    Peer peer(String replicaId) {
        return target.assignment().getPeersList().stream()
                .filter(peer -> peer.getReplicaId().equals(replicaId))
                .findFirst()
                .orElse(Peer.getDefaultInstance());
    }
}
