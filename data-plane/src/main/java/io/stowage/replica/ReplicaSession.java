package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A replica's side of one stream: it checks each request and hands it to the store, in order. */
final class ReplicaSession implements Port<Request> {
    // Both are well above what a front end lets a target have in flight.
    private static final int REQUESTS_MAX = 16_384;
    private static final long IN_FLIGHT_BYTES_MAX = 256 << 20;

    private final ReplicaHost host;
    private final Loop loop;
    private final Port<Reply> replies;
    private @Nullable Fence fence;
    private @Nullable Runnable whenDrained;
    private boolean open;
    private boolean ended;
    private int requests;
    private long inFlightBytes;

    ReplicaSession(ReplicaHost host, Loop loop, Port<Reply> replies) {
        this.host = host;
        this.loop = loop;
        this.replies = replies;
    }

    @Override
    public void send(Request request) {
        try {
            if (ended) {
                return;
            }
            if (fence == null && request.op() == Op.OPEN) {
                open(request.id(), OpenRequest.parseFrom(request.payload().nioBuffer()));
            } else if (fence != null && open) {
                perform(fence, request);
            } else {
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
        ended = true;
        if (fence != null) {
            fence.release(this);
        }
    }

    @Override
    public void afterDraining(Runnable drained) {
        if (requests == 0) {
            drained.run();
        } else {
            whenDrained = drained;
        }
    }

    void hangUp(String reason) {
        if (!ended) {
            end(reason);
            loop.execute(() -> replies.end(reason));
        }
    }

    private void open(int id, OpenRequest request) throws MalformedFrameException {
        Fence found = host.fence(request.getReplicaId());
        if (found == null) {
            refuse(id, ReplyStatus.FAILED, "the replica is not in an open pool");
            return;
        }
        Optional<String> refusal = Features.refusal(
                "the replica", Features.neededBy(found.label()), "the target's agent", request.getFeaturesList());
        if (refusal.isPresent()) {
            refuse(id, ReplyStatus.FAILED, refusal.get());
        } else if (admit(found, id, request.getLabel())) {
            fence = found;
            found.takeOver(this, () -> finishOpening(new Call(found, id, 0), found.label()));
        }
    }

    /** The flush makes whatever an earlier target left here as durable as what the new one will read. */
    private void finishOpening(Call call, ReplicaLabel label) {
        StoredReplica replica = call.held.layers.head;
        storeLabel(
                call.held.layers,
                label,
                call.onSuccess(() -> replica.flush(status -> {
                    open = status == StoreStatus.OK;
                    OpenReply reply = OpenReply.newBuilder()
                            .setLostCache(replica.lostCache())
                            .setSumsUnsure(replica.sumsUnsure())
                            .addAllSnapshotSerials(call.held.layers.serials())
                            .addAllFeatures(Features.OURS)
                            .setGeneration(label.getGeneration())
                            .putAllMemberGenerations(label.getMemberGenerationsMap())
                            .build();
                    call.done(status, open ? Unpooled.wrappedBuffer(reply.toByteArray()) : null);
                })));
    }

    private boolean admit(Fence found, int id, ReplicaLabel sent) throws MalformedFrameException {
        ReplicaLabel label = LabelMerge.of(found.label(), sent);
        if (label.getSerializedSize() > StoredReplica.LABEL_BYTES_MAX) {
            throw new MalformedFrameException("the label is too long");
        }
        long sizeBytes = label.getVolume().getSizeBytes();
        if (label.hasSnapshotCopy() || sizeBytes > StoredReplica.SIZE_BYTES_MAX || sizeBytes % BLOCK_BYTES != 0) {
            throw new MalformedFrameException("the label is not valid");
        }
        if (!label.getRecord().getVolumeId().equals(found.layers.head.volumeId().toString())) {
            refuse(id, ReplyStatus.FAILED, "the replica belongs to another volume");
            return false;
        }
        Optional<String> refusal = Features.refusal("the replica", Features.neededBy(found.label()), "its agent")
                .or(() -> Features.refusal("the volume", Features.neededBy(label), "the replica's agent"));
        if (refusal.isPresent()) {
            refuse(id, ReplyStatus.FAILED, refusal.get());
            return false;
        }
        if (!found.advance(label)) {
            refuse(id, ReplyStatus.STALE, "the replica knows a newer record");
            return false;
        }
        return true;
    }

    private void refuse(int id, ReplyStatus status, String reason) {
        loop.execute(() -> replies.send(new Reply(status, id, Unpooled.wrappedBuffer(reason.getBytes(UTF_8)))));
        hangUp(reason);
    }

    private void storeLabel(Layers layers, ReplicaLabel label, StoredReplica.Done done) {
        StoredReplica replica = layers.head;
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
        boolean onlyRaised = before != null
                && before.getRecord().equals(label.getRecord())
                && before.getVolume().equals(label.getVolume());
        replica.storeLabel(label.toByteArray(), status -> {
            if (status == StoreStatus.OK && onlyRaised) {
                host.labelListener.generationRaised(replica);
            } else if (status == StoreStatus.OK) {
                host.labelListener.changed(replica);
            }
            done.done(status);
        });
    }

    private void perform(Fence held, Request request) throws MalformedFrameException, InvalidProtocolBufferException {
        int id = request.id();
        Layers layers = held.layers;
        StoredReplica replica = request.op() == Op.TAKE_SNAPSHOT ? layers.head : layers.get(request.layer());
        if (requests >= REQUESTS_MAX || inFlightBytes > IN_FLIGHT_BYTES_MAX) {
            throw new MalformedFrameException("too much is in flight");
        }
        RequestChecks.check(request, replica.sizeBytes());
        long offset = request.offset();
        int length = request.length();
        ByteBuf payload = request.payload();
        switch (request.op()) {
            case OPEN -> throw new MalformedFrameException("the replica is open already");
            case READ -> replica.read(offset, length, new Call(held, id, length));
            case WRITE -> replica.write(offset, payload.retain(), changed(replica, new Call(held, id, length)));
            case WRITE_DURABLE -> replica.writeDurably(offset, payload.retain(), new Call(held, id, length));
            case UNMAP -> replica.unmap(offset, length, changed(replica, new Call(held, id, 0)));
            case POISON -> replica.poison(offset, length, changed(replica, new Call(held, id, 0)));
            case FLUSH -> replica.flush(new Call(held, id, 0));
            case MAPPING -> {
                Call call = new Call(held, id, 0);
                replica.mapping(
                        offset,
                        (status, mapped, runBytes) -> call.done(
                                status,
                                status == StoreStatus.OK
                                        ? Unpooled.buffer(9)
                                                .writeBoolean(mapped)
                                                .writeLong(runBytes)
                                        : null));
            }
            case INSPECT -> {
                Call call = new Call(held, id, length);
                replica.inspect(
                        offset,
                        length,
                        (status, data, states) ->
                                call.done(status, data == null ? null : BlockSurvey.encodeData(states, data)));
            }
            case DIGEST -> {
                Call call = new Call(held, id, length);
                replica.inspect(
                        offset,
                        length,
                        (status, data, states) ->
                                call.done(status, data == null ? null : BlockSurvey.encodeDigests(states, data)));
            }
            case GET_MARKS -> answerSoon(held, id, GranulePages.encode(replica.marks(), offset));
            case GET_ALLOCATED ->
                answerSoon(held, id, GranulePages.encode(replica.allocated(offset, GranulePages.SPAN_BYTES), offset));
            case ADD_MARKS ->
                replica.addMarks(GranulePages.decode(payload, offset, replica.sizeBytes()), new Call(held, id, 0));
            case OPEN_MARK_WINDOW -> {
                replica.openMarkWindow();
                answerSoon(held, id, Unpooled.EMPTY_BUFFER);
            }
            case CLEAR_MARKS -> {
                replica.clearMarksBeforeWindow();
                answerSoon(held, id, Unpooled.EMPTY_BUFFER);
            }
            case STORE_LABEL -> {
                if (admit(held, id, ReplicaLabel.parseFrom(payload.nioBuffer()))) {
                    storeLabel(layers, held.label(), new Call(held, id, 0));
                }
            }
            case CLEAR_LOST_CACHE -> replica.clearLostCache(new Call(held, id, 0));
            case CLEAR_SUMS_UNSURE -> replica.clearSumsUnsure(new Call(held, id, 0));
            case TAKE_SNAPSHOT -> {
                if (layers.serials().contains(request.layer())) {
                    throw new MalformedFrameException("the snapshot exists already");
                }
                layers.take(request.layer(), new Call(held, id, 0));
            }
            case DELETE_SNAPSHOT -> layers.delete(request.layer(), replica, new Call(held, id, 0));
            case GET_CHANGED -> {
                StoredReplica base = layers.get(payload.getLong(payload.readerIndex()));
                answerSoon(held, id, GranulePages.encode(replica.differences(base.id()), offset));
            }
        }
    }

    private static StoredReplica.Done changed(StoredReplica layer, Call call) {
        return layer.equals(call.held.layers.head) ? call : call.onSuccess(() -> Layers.seal(layer, call));
    }

    private void answerSoon(Fence held, int id, ByteBuf payload) {
        Call call = new Call(held, id, payload.readableBytes());
        loop.execute(() -> call.done(StoreStatus.OK, payload));
    }

    /** A request from its entry into the store to its answer. */
    private final class Call implements StoredReplica.Done, StoredReplica.ReadDone {
        private final Fence held;
        private final int id;
        private final int bytes;

        Call(Fence held, int id, int bytes) {
            this.held = held;
            this.id = id;
            this.bytes = bytes;
            held.enter();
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
            requests--;
            inFlightBytes -= bytes;
            ByteBuf payload = data == null ? Unpooled.EMPTY_BUFFER : data;
            if (ended) {
                payload.release();
            } else {
                replies.send(new Reply(ReplyStatus.of(status), id, payload));
            }
            held.leave();
            if (requests == 0 && whenDrained != null) {
                loop.execute(whenDrained);
                whenDrained = null;
            }
        }
    }
}
