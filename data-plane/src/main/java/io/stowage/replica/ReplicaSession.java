package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.LastRevert;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.replica.ReplicaHost.LabelListener;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A replica's side of one stream: it checks each request and hands it to the store, in order. */
final class ReplicaSession implements Port<Request>, Fence.Holder {
    // Both limits are well above what a front end lets a target have in flight, so only a faulty peer reaches them.
    private static final int REQUESTS_MAX = 16_384;
    private static final long IN_FLIGHT_BYTES_MAX = 256 << 20;

    private sealed interface State {
        record AwaitingOpen() implements State {}

        /** Holds the fence, and waits for the previous stream's requests, for the new label and for a flush. */
        record Opening(Fence fence) implements State {}

        record Open(Fence fence) implements State {}

        /** Requests may still be in the store, but their answers are dropped. */
        record Ended() implements State {}
    }

    private final Loop loop;
    private final Function<String, @Nullable Fence> fenceOfReplica;
    private final LabelListener labelListener;
    private final Port<Reply> replies;
    private final RevertBarrier barrier = new RevertBarrier(REQUESTS_MAX, IN_FLIGHT_BYTES_MAX);
    private State state = new State.AwaitingOpen();
    private @Nullable Runnable whenDrained;
    private int requests;
    private long inFlightBytes;

    ReplicaSession(
            Loop loop,
            Function<String, @Nullable Fence> fenceOfReplica,
            LabelListener labelListener,
            Port<Reply> replies) {
        this.loop = loop;
        this.fenceOfReplica = fenceOfReplica;
        this.labelListener = labelListener;
        this.replies = replies;
    }

    @Override
    public void send(Request request) {
        if (!(state instanceof State.Open) || barrier.letsPass(request, requests)) {
            start(request);
        } else if (!barrier.hold(request)) {
            hangUp("bad request: too much waits for a revert");
        }
    }

    private void startHeld() {
        for (Request next = barrier.next(requests); next != null; next = barrier.next(requests)) {
            start(next);
        }
    }

    private void start(Request request) {
        try {
            if (state instanceof State.Open(Fence fence)) {
                perform(fence, request);
            } else if (state instanceof State.AwaitingOpen && request.op() == Op.OPEN) {
                open(request.id(), OpenRequests.parse(request));
            } else if (!(state instanceof State.Ended)) {
                hangUp(request.op() + " came before the replica was open");
            }
        } catch (MalformedFrameException | InvalidProtocolBufferException e) {
            hangUp("bad request: " + e.getMessage());
        } finally {
            request.payload().release();
        }
    }

    @Override
    public void end(String reason) {
        switch (state) {
            case State.Opening(Fence fence) -> fence.release(this);
            case State.Open(Fence fence) -> fence.release(this);
            case State.AwaitingOpen _, State.Ended _ -> {}
        }
        state = new State.Ended();
        barrier.discardHeld();
    }

    @Override
    public void afterDraining(Runnable drained) {
        if (requests == 0) {
            drained.run();
        } else {
            whenDrained = drained;
        }
    }

    /** Ends the stream from this side. Does nothing if it has ended already. */
    @Override
    public void hangUp(String reason) {
        if (!(state instanceof State.Ended)) {
            end(reason);
            loop.execute(() -> replies.end(reason));
        }
    }

    private void open(int id, OpenRequest request) throws MalformedFrameException {
        Fence fence = fenceOfReplica.apply(request.getReplicaId());
        if (fence == null) {
            refuse(id, ReplyStatus.FAILED, "the replica is not in an open pool");
            return;
        }
        Optional<String> refusal = Features.refusal(
                "the replica", Features.neededBy(fence.label()), "the target's agent", request.getFeaturesList());
        if (refusal.isPresent()) {
            refuse(id, ReplyStatus.FAILED, refusal.get());
        } else if (acceptLabel(fence, id, request.getLabel())) {
            state = new State.Opening(fence);
            fence.takeOver(this, () -> finishOpening(new Call(fence, id, 0), fence.label()));
        }
    }

    /** Flushes before it answers. Otherwise the new target could read an old target's write that a power cut undoes. */
    private void finishOpening(Call call, ReplicaLabel label) {
        StoredReplica replica = call.fence.layers().head();
        storeLabel(
                call.fence.layers(),
                label,
                call.onSuccess(() -> replica.flush(status -> {
                    boolean flushed = status == StoreStatus.OK;
                    if (flushed && state instanceof State.Opening(Fence fence)) {
                        state = new State.Open(fence);
                    }
                    OpenReply reply = OpenReply.newBuilder()
                            .setLostCache(replica.lostCache())
                            .setSumsUnsure(replica.sumsUnsure())
                            .addAllSnapshotSerials(call.fence.layers().serials())
                            .addAllFeatures(Features.OURS)
                            .setGeneration(label.getGeneration())
                            .putAllMemberGenerations(label.getMemberGenerationsMap())
                            .setLastRevert(label.getLastRevert())
                            .build();
                    call.done(status, flushed ? Unpooled.wrappedBuffer(reply.toByteArray()) : null);
                })));
    }

    /** Makes the label that a target sent the fence's newest. Otherwise refuses, ends the stream and returns false. */
    private boolean acceptLabel(Fence fence, int id, ReplicaLabel sent) throws MalformedFrameException {
        ReplicaLabel label = LabelMerge.of(fence.label(), sent);
        if (label.getSerializedSize() > StoredReplica.LABEL_BYTES_MAX) {
            throw new MalformedFrameException("the label is too long");
        }
        long sizeBytes = label.getVolume().getSizeBytes();
        if (label.hasSnapshotCopy() || sizeBytes > StoredReplica.SIZE_BYTES_MAX || sizeBytes % BLOCK_BYTES != 0) {
            throw new MalformedFrameException("the label is not valid");
        }
        if (!label.getRecord()
                .getVolumeId()
                .equals(fence.layers().head().volumeId().toString())) {
            refuse(id, ReplyStatus.FAILED, "the replica belongs to another volume");
            return false;
        }
        Optional<String> refusal = Features.refusal("the replica", Features.neededBy(fence.label()), "its agent")
                .or(() -> Features.refusal("the volume", Features.neededBy(label), "the replica's agent"));
        if (refusal.isPresent()) {
            refuse(id, ReplyStatus.FAILED, refusal.get());
            return false;
        }
        if (!fence.advance(label)) {
            refuse(id, ReplyStatus.STALE, "the replica knows a newer record");
            return false;
        }
        return true;
    }

    private void refuse(int id, ReplyStatus status, String reason) {
        loop.execute(() -> replies.send(new Reply(status, id, Unpooled.wrappedBuffer(reason.getBytes(UTF_8)))));
        hangUp(reason);
    }

    /** Grows the replica first, so that no crash leaves it smaller than its label says. */
    private void storeLabel(Layers layers, ReplicaLabel label, StoredReplica.Done done) {
        StoredReplica replica = layers.head();
        long sizeBytes = label.getVolume().getSizeBytes();
        if (sizeBytes > replica.sizeBytes()) {
            layers.grow(sizeBytes, status -> {
                if (status == StoreStatus.OK) {
                    storeLabel(layers, label, done);
                } else {
                    done.done(status);
                }
            });
            return;
        }
        ReplicaLabel before = ReplicaHost.labelOf(replica);
        boolean onlyGenerations = before != null
                && before.getRecord().equals(label.getRecord())
                && before.getVolume().equals(label.getVolume());
        replica.storeLabel(label.toByteArray(), status -> {
            if (status == StoreStatus.OK && onlyGenerations) {
                labelListener.generationRaised(replica);
            } else if (status == StoreStatus.OK) {
                labelListener.changed(replica);
            }
            done.done(status);
        });
    }

    private void perform(Fence fence, Request request) throws MalformedFrameException, InvalidProtocolBufferException {
        int id = request.id();
        Layers layers = fence.layers();
        StoredReplica replica = request.op() == Op.TAKE_SNAPSHOT ? layers.head() : layers.get(request.layer());
        if (requests >= REQUESTS_MAX || inFlightBytes > IN_FLIGHT_BYTES_MAX) {
            throw new MalformedFrameException("too much is in flight");
        }
        RequestChecks.check(request, replica.sizeBytes());
        long offset = request.offset();
        int length = request.length();
        ByteBuf payload = request.payload();
        switch (request.op()) {
            case OPEN -> throw new MalformedFrameException("the replica is open already");
            case JOIN, SCSI_COMMAND, SCSI_READ, SCSI_CONTROL ->
                throw new MalformedFrameException("a replica is no target");
            case PING -> answerSoon(fence, id, Unpooled.EMPTY_BUFFER);
            case READ -> replica.read(offset, length, new Call(fence, id, length));
            case WRITE -> write(replica, request, afterChange(replica, new Call(fence, id, length)));
            case WRITE_DURABLE -> write(replica, request, new Call(fence, id, length));
            case UNMAP -> replica.unmap(offset, length, afterChange(replica, new Call(fence, id, 0)));
            case POISON -> replica.poison(offset, length, afterChange(replica, new Call(fence, id, 0)));
            case FLUSH -> replica.flush(new Call(fence, id, 0));
            case MAPPING -> LayerQueries.mapping(replica, offset, new Call(fence, id, 0));
            case INSPECT -> LayerQueries.inspect(replica, request, new Call(fence, id, length));
            case DIGEST -> LayerQueries.digest(loop, replica, request, new Call(fence, id, length));
            case GET_MARKS -> answerSoon(fence, id, GranulePages.encode(replica.marks(), offset));
            case GET_ALLOCATED ->
                LayerQueries.listPage(loop, pair(layers, replica, null), offset, new Call(fence, id, 0));
            case ADD_MARKS ->
                replica.addMarks(GranulePages.decode(payload, offset, replica.sizeBytes()), new Call(fence, id, 0));
            case OPEN_MARK_WINDOW -> {
                replica.openMarkWindow();
                answerSoon(fence, id, Unpooled.EMPTY_BUFFER);
            }
            case CLEAR_MARKS -> {
                replica.clearMarksBeforeWindow();
                answerSoon(fence, id, Unpooled.EMPTY_BUFFER);
            }
            case STORE_LABEL -> {
                if (acceptLabel(fence, id, ReplicaLabel.parseFrom(payload.nioBuffer()))) {
                    storeLabel(layers, fence.label(), new Call(fence, id, 0));
                }
            }
            case CLEAR_LOST_CACHE -> replica.clearLostCache(new Call(fence, id, 0));
            case CLEAR_SUMS_UNSURE -> replica.clearSumsUnsure(new Call(fence, id, 0));
            case TAKE_SNAPSHOT -> {
                if (layers.serials().contains(request.layer())) {
                    throw new MalformedFrameException("the snapshot exists already");
                }
                layers.takeSnapshot(request.layer(), new Call(fence, id, 0));
            }
            case DELETE_SNAPSHOT -> layers.deleteSnapshot(request.layer(), replica, new Call(fence, id, 0));
            case REVERT -> revert(fence, request, replica);
            case GET_CHANGED -> {
                StoredReplica base = layers.get(payload.getLong(payload.readerIndex()));
                LayerQueries.listPage(loop, pair(layers, replica, base), offset, new Call(fence, id, 0));
            }
            case LIST_CHANGES -> listChanges(fence, id, replica, ChangeQuery.decode(payload));
        }
    }

    /** Builds on the stored label. The fence's may be a newer target's, with a size that the head has not reached. */
    private void revert(Fence fence, Request request, StoredReplica copy) throws MalformedFrameException {
        LastRevert revert = LastRevert.newBuilder()
                .setSerial(request.layer())
                .setTargetCommits(request.payload().getLong(request.payload().readerIndex()))
                .build();
        ReplicaLabel stored =
                Objects.requireNonNull(ReplicaHost.labelOf(fence.layers().head()));
        byte[] label = stored.toBuilder().setLastRevert(revert).build().toByteArray();
        if (label.length > StoredReplica.LABEL_BYTES_MAX) {
            throw new MalformedFrameException("the label is too long");
        }
        Call call = new Call(fence, request.id(), 0);
        StoredReplica.Done reverted = call.onSuccess(() -> {
            fence.reverted(revert);
            call.done(StoreStatus.OK);
        });
        Layers layers = fence.layers();
        ByteRange whole = new ByteRange(0, layers.head().sizeBytes());
        GranuleScan.run(loop, pair(layers, layers.head(), copy), whole, ChangeScan.TIME_MAX, changed -> {
            if (changed == null) {
                call.done(StoreStatus.FAILED);
            } else {
                layers.revert(copy, changed, label, reverted);
            }
        });
    }

    private void listChanges(Fence fence, int id, StoredReplica layer, ChangeQuery query)
            throws MalformedFrameException {
        Layers layers = fence.layers();
        StoredReplica base = query.base() == ChangeQuery.NO_BASE ? null : layers.get(query.base());
        Call call = new Call(fence, id, query.ranges().size() * ByteRange.WIRE_BYTES);
        LayerQueries.listChanges(loop, pair(layers, layer, base), query, call);
    }

    private ChangeScan.Pair pair(Layers layers, StoredReplica layer, @Nullable StoredReplica base) {
        return new ChangeScan.Pair(
                layer,
                base,
                () -> state instanceof State.Open && layers.has(layer) && (base == null || layers.has(base)));
    }

    private static void write(StoredReplica layer, Request request, StoredReplica.Done done) {
        ByteBuf data = request.payload().retain();
        boolean durable = request.op() == Op.WRITE_DURABLE;
        if (request.checksums() != null) {
            layer.write(request.offset(), data, request.checksums(), durable, done);
        } else if (durable) {
            layer.writeDurably(request.offset(), data, done);
        } else {
            layer.write(request.offset(), data, done);
        }
    }

    /** A repair's change to a snapshot's copy is answered only once it is durable. */
    private static StoredReplica.Done afterChange(StoredReplica layer, Call call) {
        return layer.equals(call.fence.layers().head())
                ? call
                : call.onSuccess(() -> Layers.flushAndClearMarks(layer, call));
    }

    /** Answers in a later task, since {@link Port} forbids an answer inside the call that sent the request. */
    private void answerSoon(Fence fence, int id, ByteBuf payload) {
        Call call = new Call(fence, id, payload.readableBytes());
        loop.execute(() -> call.done(StoreStatus.OK, payload));
    }

    /** A request from its entry into the store to its answer. */
    private final class Call implements StoredReplica.Done, StoredReplica.ReadDone {
        private final Fence fence;
        private final int id;
        private final int bytes;
        private boolean answered;

        Call(Fence fence, int id, int bytes) {
            this.fence = fence;
            this.id = id;
            this.bytes = bytes;
            fence.requestEntered();
            requests++;
            inFlightBytes += bytes;
        }

        StoredReplica.Done onSuccess(Runnable next) {
            return status -> {
                if (status == StoreStatus.OK) {
                    next.run();
                } else {
                    done(status);
                }
            };
        }

        @Override
        public void done(StoreStatus status) {
            done(status, null);
        }

        @Override
        public void done(StoreStatus status, @Nullable ByteBuf data) {
            Invariant.check(!answered, "the store answers a request once");
            answered = true;
            requests--;
            inFlightBytes -= bytes;
            ByteBuf payload = data == null ? Unpooled.EMPTY_BUFFER : data;
            if (state instanceof State.Ended) {
                payload.release();
            } else {
                replies.send(new Reply(ReplyStatus.of(status), id, payload));
            }
            fence.requestLeft();
            if (requests == 0 && barrier.holdsAny()) {
                loop.execute(ReplicaSession.this::startHeld);
            }
            if (requests == 0 && whenDrained != null) {
                loop.execute(whenDrained);
                whenDrained = null;
            }
        }
    }
}
