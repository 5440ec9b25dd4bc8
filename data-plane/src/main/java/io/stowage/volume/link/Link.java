package io.stowage.volume.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.stowage.loop.Invariant;
import io.stowage.loop.Scope;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.store.CarriedChecksums;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A target's side of one stream to one replica. Once down it stays down. */
public final class Link implements Port<Reply> {
    private static final Reply BROKEN = new Reply(ReplyStatus.FAILED, 0, Unpooled.EMPTY_BUFFER);
    private static final int REASON_BYTES_MAX = 200;
    /** After 30 s, time in a queue counts against the deadline too, so that a very slow disk is still dropped. */
    private static final int QUEUED_TICKS_MAX = 120;

    private enum State {
        FENCING,
        UP,
        DOWN
    }

    /** Why a link is down. */
    public enum Fault {
        BROKEN,
        LATE,
        /** The replica knows a newer record than the target. */
        STALE,
        /** The replica is an earlier copy of itself. */
        WENT_BACK,
        LACKS_FEATURE
    }

    public interface Handler {
        /** Borrows the payload. FAILED means that the link is down. Never runs inside the call that took it. */
        void on(Reply reply);
    }

    public interface Observer {
        /** The link came up or went down. This is called before the handler of any request that failed with it. */
        void changed(Link link);

        /** The link has sent a request, whose deadline must be watched. */
        void requestSent();
    }

    /** @param changesBefore the changes that had been answered when it was sent */
    private record Pending(Op op, Handler handler, int sentTick, long changesBefore) {}

    private final Member member;
    /** The serials of the snapshots that the replica has. */
    private final SortedSet<Long> snapshots = new TreeSet<>();

    private final Scope scope;
    private final Observer observer;
    private final Port<Request> requests;
    private final IntObjectHashMap<Pending> pending = new IntObjectHashMap<>();
    private final ReadTimes readTimes = new ReadTimes();
    private State state = State.FENCING;
    private OpenReply opened = OpenReply.getDefaultInstance();
    private LastRevert lastRevert = LastRevert.getDefaultInstance();
    private Fault fault = Fault.BROKEN;
    private String reason = "it has not answered";
    private boolean takesChecksums;
    private long changesAnswered;
    private long changesFlushed;
    private int lastId;
    private int tick;
    private int lastQueuedTick;

    public Link(Scope scope, Member member, ReplicaConnector connector, String address, Observer observer) {
        this.scope = scope;
        this.member = member;
        this.observer = observer;
        this.requests = connector.connect(member.getNode(), address, this);
    }

    /** Nothing else is sent until this is answered, so a stream that was given up while opening carries no write. */
    public void fence(ReplicaLabel label) {
        OpenRequest request = OpenRequest.newBuilder()
                .setReplicaId(member.getReplicaId())
                .setLabel(label)
                .addAllFeatures(Features.OURS)
                .build();
        ByteBuf payload = Unpooled.wrappedBuffer(request.toByteArray());
        call(Op.OPEN, Request.HEAD, 0, 0, payload, reply -> fenced(reply, Features.neededBy(label)));
    }

    private void fenced(Reply reply, List<String> neededFeatures) {
        if (!reply.ok()) {
            fail("it answered " + reply.status() + " to the opening");
            return;
        }
        try {
            opened = OpenReply.parseFrom(reply.payload().nioBuffer());
            Optional<String> refusal =
                    Features.refusal("the volume", neededFeatures, "the replica's agent", opened.getFeaturesList());
            if (refusal.isPresent()) {
                fail(Fault.LACKS_FEATURE, refusal.get());
                return;
            }
            snapshots.addAll(opened.getSnapshotSerialsList());
            lastRevert = opened.getLastRevert();
            takesChecksums = opened.getFeaturesList().contains(Features.CARRIED_CHECKSUMS);
            state = State.UP;
            observer.changed(this);
        } catch (InvalidProtocolBufferException e) {
            fail("its answer can't be read: " + e.getMessage());
        }
    }

    /** Takes the payload. */
    public void call(Op op, long layer, long offset, int length, ByteBuf payload, Handler handler) {
        call(op, layer, offset, length, payload, null, handler);
    }

    /** The same for a write whose checksums are made. A replica that cannot take them makes its own. */
    void call(
            Op op,
            long layer,
            long offset,
            int length,
            ByteBuf payload,
            @Nullable CarriedChecksums checksums,
            Handler handler) {
        if (state == State.DOWN) {
            payload.release();
            scope.execute(() -> handler.on(BROKEN));
            return;
        }
        Invariant.check(state == State.UP || op == Op.OPEN, "a link sends nothing before its fence is answered");
        pending.put(++lastId, new Pending(op, handler, tick, changesAnswered));
        observer.requestSent();
        requests.send(new Request(op, lastId, layer, offset, length, payload, takesChecksums ? checksums : null));
    }

    public void call(Op op, long layer, long offset, int length, Handler handler) {
        call(op, layer, offset, length, Unpooled.EMPTY_BUFFER, handler);
    }

    /** Takes the link down if the replica refuses the request. The continuation runs either way, so it must check. */
    public void require(Op op, long layer, long offset, int length, ByteBuf payload, Runnable next) {
        call(op, layer, offset, length, payload, reply -> {
            if (!reply.ok()) {
                fail(reply.status() == ReplyStatus.NO_SPACE ? "its pool is full" : op + " failed");
            }
            next.run();
        });
    }

    public void require(Op op, Runnable next) {
        require(op, Request.HEAD, 0, 0, Unpooled.EMPTY_BUFFER, next);
    }

    public void storeLabel(ReplicaLabel label, Runnable next) {
        require(Op.STORE_LABEL, Request.HEAD, 0, 0, Unpooled.wrappedBuffer(label.toByteArray()), next);
    }

    public boolean hasSnapshot(long serial) {
        return snapshots.contains(serial);
    }

    public List<Long> snapshotSerials() {
        return List.copyOf(snapshots);
    }

    /** Notes that the replica has answered TAKE_SNAPSHOT with success. */
    public void snapshotTaken(long serial) {
        snapshots.add(serial);
    }

    /** The snapshot counts as gone at once, so that nothing starts to read it. */
    public void deleteSnapshot(long serial, Runnable next) {
        snapshots.remove(serial);
        require(Op.DELETE_SNAPSHOT, serial, 0, 0, Unpooled.EMPTY_BUFFER, next);
    }

    public boolean canRevert() {
        return opened.getFeaturesList().contains(Features.INSTANT_REVERT);
    }

    /** Like {@link #require}. The replica must have the feature and the snapshot. */
    public void revert(LastRevert revert, Runnable next) {
        lastRevert = revert;
        require(Op.REVERT, revert.getSerial(), 0, 0, Unpooled.copyLong(revert.getTargetCommits()), next);
    }

    /** All zeros if the replica has done none. */
    public LastRevert lastRevert() {
        return lastRevert;
    }

    /** Receives a reply: the link is the port that the replica sends to. */
    @Override
    public void send(Reply reply) {
        try {
            if (state == State.DOWN) {
                return;
            }
            if (reply.status() == ReplyStatus.FAILED || reply.status() == ReplyStatus.STALE) {
                fail(reply.status() == ReplyStatus.STALE ? Fault.STALE : Fault.BROKEN, reasonIn(reply.payload()));
                return;
            }
            Pending request = pending.remove(reply.id());
            if (request == null) {
                fail("it answered a request that was not sent");
            } else {
                countChanges(request, reply);
                request.handler().on(reply);
            }
        } finally {
            reply.payload().release();
        }
    }

    private void countChanges(Pending request, Reply reply) {
        switch (request.op) {
            case WRITE, UNMAP, POISON -> changesAnswered++;
            // One that found no room may have landed in part, and was not flushed.
            case WRITE_DURABLE -> changesAnswered += reply.ok() ? 0 : 1;
            case FLUSH ->
                changesFlushed = reply.ok() ? Math.max(changesFlushed, request.changesBefore) : changesFlushed;
            default -> {}
        }
    }

    /** Whether a flush would make anything durable. The replica flushed when the stream opened. */
    boolean hasUnflushed() {
        return changesAnswered > changesFlushed;
    }

    public ReadTimes readTimes() {
        return readTimes;
    }

    private static String reasonIn(ByteBuf payload) {
        int length = Math.min(payload.readableBytes(), REASON_BYTES_MAX);
        return length == 0 ? "its pool failed" : payload.toString(payload.readerIndex(), length, UTF_8);
    }

    @Override
    public void end(String why) {
        fail(why);
    }

    public void fail(String why) {
        fail(Fault.BROKEN, why);
    }

    public void fail(Fault kind, String why) {
        if (state == State.DOWN) {
            return;
        }
        state = State.DOWN;
        fault = kind;
        reason = why;
        requests.end(why);
        List<Pending> unanswered = List.copyOf(pending.values());
        pending.clear();
        scope.run(() -> observer.changed(this));
        for (Pending request : unanswered) {
            scope.execute(() -> request.handler().on(BROKEN));
        }
    }

    @Override
    public void queued() {
        lastQueuedTick = tick;
    }

    /**
     * Ages the requests by one tick, and returns the age of the oldest, or zero without any. Time in a queue behind
     * other volumes does not count.
     */
    int age() {
        tick++;
        int oldest = 0;
        for (Pending request : pending.values()) {
            oldest = Math.max(oldest, tick - request.sentTick());
        }
        return oldest > QUEUED_TICKS_MAX ? oldest : Math.min(oldest, tick - lastQueuedTick);
    }

    public Member member() {
        return member;
    }

    public String replicaId() {
        return member.getReplicaId();
    }

    public boolean up() {
        return state == State.UP;
    }

    public boolean down() {
        return state == State.DOWN;
    }

    /** A power cut may have taken writes that the replica had acknowledged but not flushed. */
    public boolean lostCache() {
        return opened.getLostCache();
    }

    /** A power cut may have left marked blocks with the checksum of other data. */
    public boolean checksumsUnsure() {
        return opened.getSumsUnsure();
    }

    public boolean hasGenerations() {
        return opened.getFeaturesList().contains(Features.GENERATIONS);
    }

    /** Whether the replica knows {@link Op#LIST_CHANGES}. */
    public boolean listsChanges() {
        return opened.getFeaturesList().contains(Features.CHANGED_BLOCKS);
    }

    /** The replica's generation when it opened. */
    public long generation() {
        return opened.getGeneration();
    }

    /** The generation of each member, as far as the replica knew when it opened. */
    public Map<String, Long> memberGenerations() {
        return opened.getMemberGenerationsMap();
    }

    public Fault fault() {
        return fault;
    }

    public String reason() {
        return reason;
    }

    @Override
    public String toString() {
        return (member.getShard() == 0 ? "the replica" : "shard " + member.getShard()) + " on " + member.getNode();
    }
}
