package io.stowage.volume.io;

import io.stowage.block.BlockDevice;
import io.stowage.block.BlockDevice.Outcome;
import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.repair.BusyTime;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A target's unanswered requests. They run while an incarnation serves, and wait while the volume opens. */
public final class RequestQueue {
    private final Loop loop;
    private final VolumeView volume;
    private final BusyTime busyTime;
    private final Runnable reportChanged;
    private final ClientRequest.Chain unanswered = new ClientRequest.Chain();
    /**
     * Answers to changes that reached fewer replicas than minReplicas. The changes themselves are done and unlocked, so
     * that a rebuild can copy them.
     */
    private final Queue<BlockDevice.Done> held = new ArrayDeque<>();

    /** Null while no incarnation serves. */
    private @Nullable IoPath path;
    /** Why requests fail. Null until the attachment is over. */
    private @Nullable String failure;

    private int waitingForSpace;

    public RequestQueue(Loop loop, VolumeView volume, BusyTime busyTime, Runnable reportChanged) {
        this.loop = loop;
        this.volume = volume;
        this.busyTime = busyTime;
        this.reportChanged = reportChanged;
    }

    public void submit(ClientRequest request) {
        if (failure != null) {
            loop.execute(() -> request.abandon(Outcome.DETACHED));
            return;
        }
        busyTime.begin();
        unanswered.add(request);
        if (path != null) {
            request.start(path);
        }
    }

    /** Starts every unanswered request on a new incarnation, in the order of arrival. */
    public void resume(IoPath serving) {
        Invariant.check(path == null, "one incarnation serves at a time");
        path = serving;
        unanswered.toList().forEach(request -> request.start(serving));
    }

    /** The incarnation has ended. */
    public void pause() {
        path = null;
        waitingForSpace = 0;
    }

    /** Fails every request from now on. Those that were submitted before go on until {@link #abandonAll}. */
    public void refuse(String reason) {
        failure = reason;
    }

    public void abandonAll() {
        Invariant.check(failure != null, "requests fail only when the attachment is over");
        path = null;
        for (ClientRequest request : unanswered.toList()) {
            remove(request);
            request.abandon(Outcome.DETACHED);
        }
        while (!held.isEmpty()) {
            held.remove().done(Outcome.DETACHED);
        }
    }

    /** Fails the unanswered writes and unmaps. Only while no incarnation serves, so that none of them is running. */
    public void abandonChanges() {
        Invariant.check(path == null, "a running change is not abandoned");
        for (ClientRequest request : unanswered.toList()) {
            if (request instanceof ClientChange) {
                remove(request);
                request.abandon(Outcome.DETACHED);
            }
        }
    }

    @Nullable
    public String failure() {
        return failure;
    }

    /** The request needs nothing more from the replicas. */
    public void remove(ClientRequest request) {
        unanswered.remove(request);
        busyTime.end();
    }

    /** Answers a change or a flush that all in-sync replicas have, or holds the answer while they are too few. */
    public void acknowledge(BlockDevice.Done done) {
        if (enoughReplicas()) {
            done.done(Outcome.OK);
        } else {
            held.add(done);
        }
    }

    public void releaseHeld() {
        while (!held.isEmpty()
                && enoughReplicas()
                && path != null
                && path.replicas().settled()) {
            held.remove().done(Outcome.OK);
        }
    }

    /** Whether an incarnation serves with replicas in sync on at least minReplicas nodes. */
    public boolean enoughReplicas() {
        return path != null
                && path.replicas().inSyncNodes()
                        >= volume.assignment().getVolume().getMinReplicas();
    }

    public boolean waitsForSpace() {
        return waitingForSpace > 0;
    }

    void countWaitingForSpace(int change) {
        waitingForSpace += change;
        reportChanged.run();
    }

    /** Why writes wait although an incarnation serves, or empty. */
    public String pauseReason() {
        if (path == null) {
            return "";
        }
        if (waitsForSpace()) {
            return "writes wait for room: the pool of every in-sync replica is full";
        }
        return enoughReplicas() ? "" : "writes wait: fewer replicas are in sync than minReplicas";
    }
}
