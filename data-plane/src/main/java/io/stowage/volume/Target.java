package io.stowage.volume;

import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.Rebuild;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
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

    private static final Duration TIDY_TIMEOUT = Duration.ofSeconds(2);

    public interface Observer {
        /** The report may have changed. */
        void changed(Target target);

        void copiedForRebuild(int bytes);
    }

    final TargetPorts ports;
    final Backoff backoff;
    final Setbacks setbacks;
    final Upkeep upkeep = new Upkeep();
    final MemberGenerations generations = new MemberGenerations(() -> record().getTargetCommits());
    final BusyTime busyTime;
    private final Observer observer;
    private final String attachmentId;
    private final UnansweredRequests unanswered = new UnansweredRequests();
    /** Answers to changes that too few replicas have. The changes are done, so that a rebuild can copy them. */
    private final Queue<BlockDevice.Done> held = new ArrayDeque<>();

    private TargetAssignment assignment;
    private VolumeRecord record;
    private Scope scope;
    private @Nullable Incarnation current;
    private @Nullable Incarnation serving;
    private long sizeBytes;
    private long nextOpenNanos;
    private int waitingForSpace;
    private boolean halted;
    private boolean everServed;
    private String waitingFor = "";
    private @Nullable String failure;
    private @Nullable Rebuild rebuild;
    private @Nullable ScrubResult lastScrub;

    public Target(TargetPorts ports, TargetAssignment assignment, Observer observer) {
        this.ports = ports;
        this.assignment = assignment;
        this.observer = observer;
        this.record = assignment.getRecord();
        this.attachmentId = record.getAttachment().getId();
        this.sizeBytes = assignment.getVolume().getSizeBytes();
        this.backoff = new Backoff(ports.loop());
        this.setbacks = new Setbacks(ports.loop(), assignment.getPeersList());
        this.scope = new Scope(ports.loop());
        this.busyTime = new BusyTime(ports.loop());
    }

    public void start() {
        open();
    }

    /** Takes a later assignment for the same attachment. */
    public void update(TargetAssignment later) {
        assignment = later;
        backoff.keepOnly(later.getPeersList().stream().map(Peer::getReplicaId).toList());
        setbacks.follow(later.getPeersList());
        if (later.getRecord().getEpoch() > record.getEpoch()) {
            record = later.getRecord();
        }
        later.getPeersList().forEach(peer -> generations.learn(peer.getReplicaId(), peer.getGeneration()));
        if (current != null) {
            current.poke();
        } else if (halted && failure == null) {
            open();
        }
    }

    /** Flushes if it can do so soon, then fails what is unanswered. */
    public void close(Runnable closed) {
        Incarnation last = current;
        boolean wasOver = failure != null;
        failure = "the volume is detached";
        Scope once = new Scope(ports.loop());
        Runnable finish = () -> once.execute(() -> {
            once.end();
            stop("the volume is detached");
            closed.run();
        });
        if (last == null || wasOver) {
            scope.end();
            finish.run();
        } else {
            once.schedule(TIDY_TIMEOUT, finish);
            last.tidy(finish);
        }
    }

    public BlockDevice device() {
        return new TargetDevice(this);
    }

    public SnapshotSource snapshots() {
        return new TargetSnapshots(this);
    }

    public TargetAssignment assignment() {
        return assignment;
    }

    public String attachmentId() {
        return attachmentId;
    }

    /** A target that has served stays SERVING while it opens again: its consumer sees only a pause. */
    public TargetReport report() {
        TargetReport.Builder report = TargetReport.newBuilder()
                .setVolumeId(assignment.getVolume().getId())
                .setVolumeName(name())
                .setAttachmentId(attachmentId)
                .setSizeBytes(sizeBytes)
                .putAllWentBackFrom(generations.wentBackFrom());
        if (failure != null) {
            return report.setState(TargetReport.State.FAILED)
                    .setMessage(failure)
                    .build();
        }
        report.setState(everServed ? TargetReport.State.SERVING : TargetReport.State.OPENING)
                .setMessage(pauseReason())
                .putAllSetbacks(setbacks.byReplicaId());
        if (rebuild != null) {
            report.addRebuilds(rebuild);
        }
        if (lastScrub != null) {
            report.setScrub(lastScrub);
        }
        return report.build();
    }

    public void report(Readings readings) {
        upkeep.report(readings, name());
        readings.add(Metric.VOLUME_FAILED, failure != null, name());
        readings.add(
                Metric.VOLUME_PAUSED,
                failure == null && (serving == null || !pauseReason().isEmpty()),
                name());
        if (rebuild != null) {
            readings.add(Metric.VOLUME_REBUILD_PROGRESS_RATIO, upkeep.rebuiltShare, name());
        }
        if (serving != null) {
            serving.scrubbedShare().ifPresent(share -> readings.add(Metric.VOLUME_SCRUB_PROGRESS_RATIO, share, name()));
        }
    }

    /** It has never served, and still may. */
    public boolean opening() {
        return !everServed && !halted && failure == null;
    }

    private String pauseReason() {
        if (!waitingFor.isEmpty() || serving == null) {
            return waitingFor;
        }
        if (waitingForSpace > 0) {
            return "writes wait for room: the pool of every in-sync replica is full";
        }
        return enoughReplicas() ? "" : "writes wait: fewer replicas are in sync than minReplicas";
    }

    private void open() {
        String obstacle = Features.refusal("the volume", record.getNeededFeaturesList(), "this agent")
                .orElse(record.getHalted());
        halted = !obstacle.isEmpty();
        if (!record.getAttachment().getId().equals(attachmentId)) {
            fail("the volume was detached from this node");
        } else if (record.getAttachment().getFailed()) {
            String cause = generations.targetWentBack()
                    ? "this node went back in time while the volume was in use"
                    : "a power cut on every replica may have taken acknowledged writes";
            fail(cause + "; detach the volume and attach it again");
        } else if (halted) {
            waitingFor(obstacle);
        } else {
            commitOpening();
        }
    }

    private void commitOpening() {
        nextOpenNanos = ports.loop().nanoTime() + OPEN_INTERVAL.toNanos();
        scope = new Scope(ports.loop());
        Committer committer = new Committer(this, scope, ports.newId().get().toString());
        long expectedEpoch = record.getEpoch();
        committer.commit(committer.basedOn(record), live -> {
            if (committer.isOurs(live) && live.getHalted().isEmpty()) {
                current = new Incarnation(this, scope, committer, live);
                current.open();
            } else if (live.getEpoch() > expectedEpoch) {
                open();
            } else {
                scope.schedule(OPEN_INTERVAL, this::open);
            }
        });
    }

    void reopen(String reason) {
        LOG.warn("{}: opening again: {}", name(), reason);
        current = null;
        serving = null;
        rebuild = null;
        waitingForSpace = 0;
        scope = new Scope(ports.loop());
        scope.schedule(Duration.ofNanos(Math.max(0, nextOpenNanos - ports.loop().nanoTime())), this::open);
        observer.changed(this);
    }

    private void fail(String reason) {
        LOG.error("{}: I/O fails: {}", name(), reason);
        failure = reason;
        ports.loop().execute(() -> stop(reason));
        observer.changed(this);
    }

    private void stop(String reason) {
        scope.end();
        if (current != null) {
            current.end(reason);
        }
        current = null;
        serving = null;
        for (ClientRequest request : unanswered.toList()) {
            forget(request);
            request.abandon(Outcome.DETACHED);
        }
        while (!held.isEmpty()) {
            held.remove().done(Outcome.DETACHED);
        }
    }

    void serve(Incarnation incarnation) {
        serving = incarnation;
        everServed = true;
        waitingFor = "";
        unanswered.toList().forEach(request -> request.start(incarnation));
        observer.changed(this);
    }

    void submit(ClientRequest request) {
        if (failure != null) {
            ports.loop().execute(() -> request.abandon(Outcome.DETACHED));
            return;
        }
        busyTime.begin();
        unanswered.add(request);
        if (serving != null) {
            request.start(serving);
        }
    }

    /** The request needs nothing more from the replicas. */
    void forget(ClientRequest request) {
        unanswered.remove(request);
        busyTime.end();
    }

    void acknowledge(BlockDevice.Done done) {
        if (enoughReplicas()) {
            done.done(Outcome.OK);
        } else {
            held.add(done);
        }
    }

    void releaseHeld() {
        while (!held.isEmpty() && enoughReplicas() && serving != null && serving.replicas.settled()) {
            held.remove().done(Outcome.OK);
        }
        observer.changed(this);
    }

    private boolean enoughReplicas() {
        return serving != null
                && serving.replicas.inSync().size() >= assignment.getVolume().getMinReplicas();
    }

    /** The newest record that this target has heard of. */
    VolumeRecord record() {
        return record;
    }

    /** A commit's answer is the live record, so it replaces even a newer one: the control plane may have been restored. */
    void learn(VolumeRecord live) {
        VolumeRecord assigned = assignment.getRecord();
        boolean overtaken = assigned.getEpoch() > live.getEpoch()
                && assigned.getTargetCommits() == live.getTargetCommits()
                && assigned.getIncarnation().equals(live.getIncarnation());
        record = overtaken ? assigned : live;
    }

    void waitingFor(String what) {
        if (!what.equals(waitingFor)) {
            if (!what.isEmpty()) {
                LOG.warn("{}: {}", name(), what);
            }
            waitingFor = what;
            observer.changed(this);
        }
    }

    boolean waitsForSpace() {
        return waitingForSpace > 0;
    }

    void countWaitingForSpace(int change) {
        waitingForSpace += change;
        observer.changed(this);
    }

    void rebuilding(@Nullable Rebuild progress) {
        rebuild = progress;
        observer.changed(this);
    }

    void countCopied(int bytes) {
        upkeep.rebuiltBytes += bytes;
        observer.copiedForRebuild(bytes);
    }

    String scrubWanted() {
        String request = assignment.getScrubRequest();
        return lastScrub != null && lastScrub.getRequest().equals(request) ? "" : request;
    }

    void scrubbed(ScrubResult result) {
        LOG.info(
                "{}: scrubbed {} MiB: {} blocks repaired, {} without a good copy",
                name(),
                result.getCheckedBytes() >> 20,
                result.getRepairedBlocks(),
                result.getUnrecoverableBlocks());
        lastScrub = result;
        observer.changed(this);
    }

    /** No request reaches a replica before that replica has this size. */
    void grow(long bytes) {
        if (bytes > sizeBytes) {
            sizeBytes = bytes;
            observer.changed(this);
        }
    }

    long sizeBytes() {
        return sizeBytes;
    }

    String name() {
        return assignment.getVolume().getName();
    }
}
