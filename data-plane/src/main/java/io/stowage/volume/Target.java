package io.stowage.volume;

import io.stowage.block.BlockDevice;
import io.stowage.loop.Invariant;
import io.stowage.loop.Scope;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.volume.io.ClientConfirmation;
import io.stowage.volume.io.IoPath;
import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.io.TargetDevice;
import io.stowage.volume.membership.Committer;
import io.stowage.volume.membership.MemberGenerations;
import io.stowage.volume.membership.SharingCommits;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.membership.WaitReason;
import io.stowage.volume.parity.ParityCode;
import io.stowage.volume.repair.BusyTime;
import io.stowage.volume.repair.RepairHistory;
import io.stowage.volume.snapshot.SnapshotReads;
import io.stowage.volume.snapshot.SnapshotSource;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attachment of a volume on this node. It opens the volume, and opens it again whenever the streams are lost;
 * requests wait meanwhile. They fail only when the attachment is over.
 */
public final class Target {
    private static final Logger LOG = LoggerFactory.getLogger(Target.class);
    /** Each opening is a write to the control plane, so this bounds their rate. */
    private static final Duration OPEN_INTERVAL = Duration.ofMillis(500);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
    private static final String DETACHED = "the volume is detached";

    public interface Observer {
        /** The report may have changed. */
        void changed(Target target);

        void copiedForRebuild(int bytes);
    }

    private final TargetPorts ports;
    private final Observer observer;
    private final VolumeView volume;
    private final WaitReason waitReason;
    private final MemberGenerations generations;
    private final RepairHistory repairHistory;
    private final BusyTime busyTime;
    private final RequestQueue requests;
    private final SharingCommits sharing;
    private TargetState state = new TargetState.Committing();
    /** Of the present attempt to open, and of the incarnation that it leads to. */
    private Scope scope;

    private long nextOpenNanos;
    private boolean everServed;

    public Target(TargetPorts ports, TargetAssignment assignment, Observer observer) {
        this.ports = ports;
        this.observer = observer;
        volume = new VolumeView(ports.node(), ports.bootId(), assignment, this::reportChanged);
        waitReason = new WaitReason(volume, this::reportChanged);
        generations = new MemberGenerations(() -> volume.newestRecord().getTargetCommits());
        repairHistory = new RepairHistory(
                ports.loop(), assignment.getPeersList(), observer::copiedForRebuild, this::reportChanged);
        busyTime = new BusyTime(ports.loop());
        requests = new RequestQueue(ports.loop(), volume, busyTime, this::reportChanged);
        sharing = new SharingCommits(volume, this::scheduleAdvance);
        scope = new Scope(ports.loop());
    }

    public void start() {
        open();
    }

    /** Takes a later assignment for the same attachment. */
    public void update(TargetAssignment later) {
        volume.update(later);
        repairHistory.follow(later.getPeersList());
        later.getPeersList().forEach(peer -> generations.learn(peer.getReplicaId(), peer.getGeneration()));
        if (state instanceof TargetState.Incarnated current) {
            current.incarnation().scheduleAdvance();
        } else if (state instanceof TargetState.Halted && requests.failure() == null) {
            open();
        }
    }

    /** Refuses new requests, flushes if it can do so soon, and then fails what is still unanswered. */
    public void close(Runnable closed) {
        boolean wasOver = requests.failure() != null;
        requests.refuse(DETACHED);
        Scope once = new Scope(ports.loop());
        Runnable finish = () -> once.execute(() -> {
            once.end();
            stop(DETACHED);
            closed.run();
        });
        if (!wasOver && state instanceof TargetState.Incarnated current) {
            once.schedule(CLOSE_TIMEOUT, finish);
            current.incarnation().close(finish);
        } else {
            scope.end();
            finish.run();
        }
    }

    public BlockDevice device() {
        return new TargetDevice(volume, requests);
    }

    public SharingCommits sharing() {
        return sharing;
    }

    /** Answers OK once it is certain that no later target had fenced a replica before this call. */
    public void confirm(BlockDevice.Done done) {
        requests.submit(new ClientConfirmation(requests, done));
    }

    public boolean hasServed() {
        return everServed;
    }

    /** Whether the attachment is over. */
    public boolean failed() {
        return state instanceof TargetState.Ended;
    }

    private void scheduleAdvance() {
        if (state instanceof TargetState.Incarnated current) {
            current.incarnation().scheduleAdvance();
        }
    }

    public SnapshotSource snapshots() {
        return new SnapshotReads(requests);
    }

    public TargetAssignment assignment() {
        return volume.assignment();
    }

    public String attachmentId() {
        return volume.attachmentId();
    }

    /** A target that has served stays SERVING while it opens again: its consumer sees only a pause. */
    public TargetReport report() {
        TargetReport.Builder report = TargetReport.newBuilder()
                .setVolumeId(assignment().getVolume().getId())
                .setVolumeName(volume.name())
                .setAttachmentId(volume.attachmentId())
                .setSizeBytes(volume.sizeBytes())
                .putAllWentBackFrom(generations.wentBackFrom());
        String failure = requests.failure();
        if (failure != null) {
            return report.setState(TargetReport.State.FAILED)
                    .setMessage(failure)
                    .build();
        }
        report.setState(everServed ? TargetReport.State.SERVING : TargetReport.State.OPENING)
                .setMessage(pauseReason());
        repairHistory.report(report);
        if (state instanceof TargetState.Serving(Incarnation incarnation)) {
            incarnation.report(report);
        }
        return report.build();
    }

    public void report(Readings readings) {
        boolean failed = requests.failure() != null;
        boolean flowing = state instanceof TargetState.Serving && pauseReason().isEmpty();
        readings.add(Metric.VOLUME_FAILED, failed, volume.name());
        readings.add(Metric.VOLUME_PAUSED, !failed && !flowing, volume.name());
        repairHistory.report(readings, volume.name());
        if (state instanceof TargetState.Serving(Incarnation incarnation)) {
            incarnation.report(readings);
        }
    }

    /** Whether it has not served yet, and is still trying to. */
    public boolean opening() {
        return !everServed && !(state instanceof TargetState.Halted) && requests.failure() == null;
    }

    private String pauseReason() {
        return waitReason.text().isEmpty() ? requests.pauseReason() : waitReason.text();
    }

    private void open() {
        Invariant.check(!(state instanceof TargetState.Incarnated), "a target has one incarnation at a time");
        VolumeRecord record = volume.newestRecord();
        String obstacle = Features.refusal("the volume", record.getNeededFeaturesList(), "this agent")
                .or(() -> ParityCode.whyUnusable(record))
                .orElse(record.getHalted());
        if (!record.getAttachment().getId().equals(volume.attachmentId())) {
            fail("the volume was detached from this node");
        } else if (record.getAttachment().getFailed()) {
            String cause = generations.targetWentBack()
                    ? "this node went back in time while the volume was in use"
                    : "a power cut on every replica may have taken acknowledged writes";
            fail(cause + "; detach the volume and attach it again");
        } else if (!obstacle.isEmpty()) {
            state = new TargetState.Halted();
            waitReason.set(obstacle);
        } else {
            commitOpening(record);
        }
    }

    /** The commit names a new incarnation in the record, after which no earlier one can commit anything. */
    private void commitOpening(VolumeRecord record) {
        state = new TargetState.Committing();
        nextOpenNanos = ports.loop().nanoTime() + OPEN_INTERVAL.toNanos();
        scope = new Scope(ports.loop());
        String incarnationId = ports.newId().get().toString();
        Committer committer = new Committer(volume, generations, waitReason, ports.records(), scope, incarnationId);
        committer.commit(committer.basedOn(record), live -> {
            if (committer.isOurs(live) && live.getHalted().isEmpty()) {
                startIncarnation(committer, live);
            } else if (live.getEpoch() > record.getEpoch()) {
                open();
            } else {
                scope.schedule(OPEN_INTERVAL, this::open);
            }
        });
    }

    private void startIncarnation(Committer committer, VolumeRecord record) {
        TargetContext context =
                new TargetContext(ports, volume, waitReason, generations, repairHistory, busyTime, requests, sharing);
        Incarnation incarnation = new Incarnation(context, scope, committer, record, new IncarnationEvents());
        state = new TargetState.Opening(incarnation);
        incarnation.open();
    }

    private void fail(String reason) {
        LOG.error("{}: I/O fails: {}", volume.name(), reason);
        state = new TargetState.Ended();
        requests.refuse(reason);
        ports.loop().execute(() -> stop(reason));
        reportChanged();
    }

    private void stop(String reason) {
        scope.end();
        if (state instanceof TargetState.Incarnated current) {
            current.incarnation().end(reason);
        }
        state = new TargetState.Ended();
        requests.abandonAll();
    }

    private void reportChanged() {
        observer.changed(this);
    }

    private final class IncarnationEvents implements Incarnation.Listener {
        @Override
        public void serving(IoPath path) {
            if (!(state instanceof TargetState.Opening(Incarnation incarnation))) {
                throw new AssertionError("an incarnation began to serve while its target was " + state);
            }
            state = new TargetState.Serving(incarnation);
            everServed = true;
            waitReason.clearWithoutReport();
            requests.resume(path);
            reportChanged();
        }

        @Override
        public void lost(String reason) {
            LOG.warn("{}: opening again: {}", volume.name(), reason);
            state = new TargetState.Committing();
            requests.pause();
            repairHistory.incarnationEnded();
            scope = new Scope(ports.loop());
            scope.schedule(
                    Duration.ofNanos(Math.max(0, nextOpenNanos - ports.loop().nanoTime())), Target.this::open);
            reportChanged();
        }

        @Override
        public void reportChanged() {
            Target.this.reportChanged();
        }
    }
}
