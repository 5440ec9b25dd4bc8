package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.fuzz.FuzzTarget;
import io.stowage.fuzz.Input;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.PoolSettings;
import io.stowage.store.SimPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends batches of frames, with right checksums, down two streams to a replica in a real store, and reads them as
 * replies too. Afterwards the pool must close and open, and no buffer may be held.
 *
 * <p>Each step of an input is a byte that picks the stream and how long the loop runs, a count of blocks to append as
 * the last frame's data, and a batch.
 */
public final class FramesFuzzer implements FuzzTarget {
    private static final long SIZE_BYTES = 4 << 20;
    private static final int STEPS_MAX = 64;
    private static final int RUN_TO_REST = 0x80;

    @Override
    public List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (Op op :
                List.of(Op.READ, Op.WRITE, Op.WRITE_DURABLE, Op.UNMAP, Op.MAPPING, Op.INSPECT, Op.DIGEST, Op.POISON)) {
            int dataBlocks = op == Op.WRITE || op == Op.WRITE_DURABLE ? 2 : 0;
            seeds.add(Input.of(out -> {
                open(out, 0);
                step(out, 0, Op.WRITE, 15, new byte[0], 2);
                step(out, 0, op, 15, new byte[0], dataBlocks);
            }));
        }
        seeds.add(Input.of(out -> {
            open(out, 0);
            open(out, 1);
            step(out, 1, Op.STORE_LABEL, 0, label().toByteArray(), 0);
            step(out, 1, Op.ADD_MARKS, 0, new byte[] {5, 1}, 0);
            List.of(
                            Op.GET_MARKS,
                            Op.GET_ALLOCATED,
                            Op.OPEN_MARK_WINDOW,
                            Op.FLUSH,
                            Op.CLEAR_MARKS,
                            Op.CLEAR_LOST_CACHE,
                            Op.CLEAR_SUMS_UNSURE)
                    .forEach(op -> step(out, 1, op, 0, new byte[0], 0));
        }));
        seeds.add(Input.of(out -> {
            open(out, 0);
            step(out, 0, Op.WRITE, 15, new byte[0], 2);
            step(out, 0, new Request(Op.TAKE_SNAPSHOT, 1, 1, 0, 0, Unpooled.EMPTY_BUFFER), 0);
            step(out, 0, Op.WRITE, 16, new byte[0], 2);
            step(out, 0, Op.GET_CHANGED, 0, Input.of(base -> base.writeLong(1)), 0);
            List<ByteRange> ranges = List.of(new ByteRange(0, BLOCK_BYTES), new ByteRange(1 << 16, SIZE_BYTES));
            ByteBuf query = new ChangeQuery(1, BLOCK_BYTES, ranges).encode();
            step(out, 0, new Request(Op.LIST_CHANGES, 1, Request.HEAD, 0, 0, query), 0);
            step(out, 0, new Request(Op.READ, 1, 1, 0, BLOCK_BYTES, Unpooled.EMPTY_BUFFER), 0);
            step(out, 0, new Request(Op.REVERT, 1, 1, 0, 0, Unpooled.copyLong(1)), 0);
            step(out, 0, new Request(Op.DELETE_SNAPSHOT, 1, 1, 0, 0, Unpooled.EMPTY_BUFFER), 0);
        }));
        seeds.add(Input.of(out -> {
            open(out, 0);
            ByteBuf block = Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]);
            step(out, 0, new Request(Op.WRITE, 1, Request.HEAD, 0, BLOCK_BYTES, block, CarriedChecksums.of(block)), 0);
        }));
        return seeds;
    }

    private static ReplicaLabel label() {
        return ReplicaLabel.newBuilder()
                .setVolume(VolumeDescription.newBuilder().setSizeBytes(SIZE_BYTES))
                .setRecord(VolumeRecord.newBuilder()
                        .setVolumeId(SimPool.id(1).toString())
                        .setEpoch(2))
                .build();
    }

    private static void open(ByteBuf out, int stream) {
        OpenRequest request = OpenRequest.newBuilder()
                .setReplicaId(SimPool.id(1).toString())
                .setLabel(label())
                .build();
        step(out, stream, Op.OPEN, 0, request.toByteArray(), 0);
    }

    private static void step(ByteBuf out, int stream, Op op, long block, byte[] payload, int dataBlocks) {
        ByteBuf whole = Unpooled.wrappedBuffer(payload, new byte[dataBlocks * BLOCK_BYTES]);
        step(out, stream, new Request(op, 1, Request.HEAD, block * BLOCK_BYTES, 2 * BLOCK_BYTES, whole), dataBlocks);
    }

    private static void step(ByteBuf out, int stream, Request request, int dataBlocks) {
        byte[] frame = Input.of(batch -> {
            FrameCodec.append(batch, request);
            batch.writerIndex(batch.writerIndex() - dataBlocks * BLOCK_BYTES);
        });
        Input.writePiece(out.writeByte(RUN_TO_REST | stream).writeByte(dataBlocks), frame);
    }

    @Override
    public boolean run(byte[] bytes) {
        SimPool sim = new SimPool(2 << 20, PoolSettings.SMALL).open();
        ReplicaHost host = new ReplicaHost(sim.loop, _ -> {});
        host.offer(sim.pool, sim.create(1, SIZE_BYTES));
        Replies replies = new Replies();
        List<Port<Request>> streams = List.of(host.accept(replies), host.accept(replies));
        List<ByteBuf> batches = new ArrayList<>();
        Input input = new Input(bytes);
        while (input.hasMore() && batches.size() < STEPS_MAX) {
            int control = input.u8();
            int dataBytes = input.u8() % 40 * BLOCK_BYTES;
            ByteBuf batch = Unpooled.buffer().writeBytes(input.piece()).writeZero(dataBytes);
            FrameCodec.appendChecksum(batch);
            batches.add(batch);
            send(batch, streams.get(control & 1));
            readAsReplies(batch);
            for (int steps = control >> 1; steps > 0; steps--) {
                sim.loop.step();
            }
            if (control >= RUN_TO_REST) {
                sim.loop.runFor(Duration.ofSeconds(1));
            }
        }
        sim.loop.runFor(Duration.ofSeconds(1));
        sim.close();
        sim.open();
        if (batches.stream().anyMatch(batch -> batch.refCnt() != 1)) {
            throw new AssertionError("A batch is still held, or was released too often");
        }
        return replies.succeeded == batches.size();
    }

    private static void send(ByteBuf batch, Port<Request> stream) {
        try {
            FrameCodec.readRequests(batch, stream::send);
        } catch (MalformedFrameException e) {
            stream.end(e.getMessage());
        }
    }

    private static void readAsReplies(ByteBuf batch) {
        List<Reply> replies = new ArrayList<>();
        try {
            FrameCodec.readReplies(batch, replies::add);
            for (Reply reply : replies) {
                int blocks = 1 + (reply.id() & 0xFF);
                BlockSurvey survey = reply.id() < 0
                        ? BlockSurvey.ofData(reply.payload(), blocks)
                        : BlockSurvey.ofDigests(reply.payload(), blocks);
                if (!survey.sameBlock(survey, blocks - 1)) {
                    throw new AssertionError("A block differs from itself: " + survey.state(blocks - 1));
                }
            }
        } catch (MalformedFrameException e) {
            // A target ends the stream.
        } finally {
            replies.forEach(reply -> reply.payload().release());
        }
    }

    private static final class Replies implements Port<Reply> {
        int succeeded;

        @Override
        public void send(Reply reply) {
            succeeded += reply.ok() ? 1 : 0;
            reply.payload().release();
        }

        @Override
        public void end(String reason) {
            // The session ignores what follows.
        }
    }
}
