package io.stowage.volume.link;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.store.CarriedChecksums;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The replicas that a change must reach: the in-sync ones, and one that is joining.
 *
 * <p>The set is <em>settled</em> while every replica that the record may count as in sync is up. Nothing is
 * acknowledged at other times, so whatever a replica missed stays unacknowledged until the record has dropped it.
 */
public final class ReplicaSet {
    public interface Sent {
        /** If {@code noSpace} is true, no in-sync replica had room, and the change must be sent again. */
        void done(boolean noSpace);
    }

    private final Redundancy redundancy;
    private final Queue<Runnable> waitingToSettle = new ArrayDeque<>();
    private List<Link> inSync = List.of();
    private List<ReadTimes> readTimes = List.of();
    private int inSyncNodes;
    private @Nullable Link joiner;
    private boolean admissionPending;

    public ReplicaSet(Redundancy redundancy) {
        this.redundancy = redundancy;
    }

    public Redundancy redundancy() {
        return redundancy;
    }

    /** Those of the links that lead to members of this set. */
    public List<Link> among(List<Link> links) {
        return links.stream().filter(link -> redundancy.includes(link.member())).toList();
    }

    /** What a rebuild lists its ranges from. Empty only when the volume is about to open again. */
    public List<Link> sources() {
        return redundancy.sources(inSyncAndUp());
    }

    /** The members that take changes: those in sync, up or not, and a joiner that is up. */
    public List<Link> sinks() {
        List<Link> links = new ArrayList<>(inSync);
        if (joiner != null && joiner.up()) {
            links.add(joiner);
        }
        return links;
    }

    /** The local replica is first. Some may be down, and not yet dropped. */
    public List<Link> inSync() {
        return inSync;
    }

    /** The redundancy of {@link #inSync}. */
    public int inSyncNodes() {
        return inSyncNodes;
    }

    /** Two replicas on one node fail together, so they count as one. */
    public static int countNodes(List<Link> links) {
        return (int)
                links.stream().map(link -> link.member().getNode()).distinct().count();
    }

    public List<Link> inSyncAndUp() {
        return inSync.stream().filter(Link::up).toList();
    }

    /** The replica to read from. Null only when the volume is about to open again. */
    @Nullable
    public Link reader() {
        for (int i = 0; i < inSync.size(); i++) {
            if (inSync.get(i).up()) {
                return inSync.get(i);
            }
        }
        return null;
    }

    /** The replica that is expected to answer a read of the head soonest. Null as for {@link #reader}. */
    @Nullable
    public Link quickestReader(int bytes, long nowNanos) {
        Link quickest = inSync.get(ReadChoice.among(readTimes, bytes, nowNanos));
        return quickest.up() ? quickest : reader();
    }

    @Nullable
    public Link joiner() {
        return joiner;
    }

    /** The link takes every change from now on, while it is up. */
    public void startJoining(Link link) {
        joiner = link;
    }

    public void stopJoining() {
        joiner = null;
    }

    /** Call before the commit that admits the joiner is sent: it may be applied although we never hear of it. */
    public void beginAdmission() {
        Invariant.check(joiner != null, "only a joiner is admitted");
        admissionPending = true;
    }

    public boolean admissionPending() {
        return admissionPending;
    }

    /** Makes these the in-sync replicas. The record names them, and those that are up have stored it. */
    public void settle(List<Link> links) {
        Invariant.check(redundancy.suffices(links), "a set keeps enough members in sync to hold its content");
        inSync = List.copyOf(links);
        readTimes = links.stream().map(Link::readTimes).toList();
        inSyncNodes = countNodes(links);
        admissionPending = false;
        if (joiner != null && inSync.contains(joiner)) {
            joiner = null;
        }
        while (settled() && !waitingToSettle.isEmpty()) {
            waitingToSettle.remove().run();
        }
    }

    public boolean settled() {
        for (int i = 0; i < inSync.size(); i++) {
            if (!inSync.get(i).up()) {
                return false;
            }
        }
        return joiner == null || !admissionPending || joiner.up();
    }

    public void whenSettled(Runnable next) {
        if (settled()) {
            next.run();
        } else {
            waitingToSettle.add(next);
        }
    }

    /** Whether the set is settled, and no commit that admits the joiner is under way. */
    public boolean noCommitPending() {
        return settled() && !admissionPending;
    }

    /** Call only while {@link #noCommitPending} is false. Continues once the drop or admission has taken effect. */
    public void afterNextSettling(Runnable next) {
        waitingToSettle.add(next);
    }

    /** Borrows the payload. Continues when every replica that still counts has applied the change. */
    public void sendToAll(Op op, long layer, long offset, int length, ByteBuf payload, Sent sent) {
        Broadcast broadcast = new Broadcast(sent, payload.isReadable() ? CarriedChecksums.of(payload) : null);
        if (joiner != null && joiner.up()) {
            broadcast.send(joiner, op, layer, offset, length, payload);
        }
        // The local replica goes last, since the others have further to go.
        for (int i = inSync.size() - 1; i >= 0; i--) {
            broadcast.send(inSync.get(i), op, layer, offset, length, payload);
        }
    }

    /** The same for an operation without a range, which cannot fail for lack of room. */
    public void sendToAll(Op op, Runnable next) {
        sendTo(_ -> true, op, next);
    }

    /** Flushes the replicas that have answered a change which is not durable yet. May continue inside the call. */
    public void flushChanged(Runnable next) {
        sendTo(Link::hasUnflushed, Op.FLUSH, next);
    }

    private void sendTo(Predicate<Link> wanted, Op op, Runnable next) {
        Countdown answers = new Countdown(() -> whenSettled(next));
        for (Link link : sinks()) {
            if (wanted.test(link)) {
                link.require(op, answers.step());
            }
        }
        answers.start();
    }

    private final class Broadcast implements Runnable {
        private final Sent sent;
        private final @Nullable CarriedChecksums checksums;
        private List<Link> full = List.of();
        private final List<Link> applied = new ArrayList<>(inSync.size() + 1);
        private int unanswered;

        Broadcast(Sent sent, @Nullable CarriedChecksums checksums) {
            this.sent = sent;
            this.checksums = checksums;
        }

        void send(Link link, Op op, long layer, long offset, int length, ByteBuf payload) {
            unanswered++;
            link.call(
                    op, layer, offset, length, payload.duplicate().retain(), checksums, reply -> answered(link, reply));
        }

        private void answered(Link link, Reply reply) {
            if (reply.ok()) {
                applied.add(link);
            } else if (reply.status() == ReplyStatus.NO_SPACE) {
                full = new ArrayList<>(full);
                full.add(link);
            } else {
                link.fail("a write failed");
            }
            if (--unanswered > 0) {
                return;
            }
            if (!full.isEmpty() && applied.stream().noneMatch(other -> other.up() && inSync.contains(other))) {
                sent.done(true);
                return;
            }
            full.forEach(other -> other.fail("its pool is full"));
            whenSettled(this);
        }

        @Override
        public void run() {
            sent.done(false);
        }
    }
}
