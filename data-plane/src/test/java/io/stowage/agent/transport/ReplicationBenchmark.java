package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.protocol.v1.Attachment;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Frame;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaHost;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.volume.Target;
import io.stowage.volume.TargetPorts;
import io.stowage.volume.snapshot.FreezePort;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * The CPU time of one request on its way from the target through batches of frames to each replica's session, and back.
 * Every replica is remote. gRPC, the network and the store are left out.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(ReplicationBenchmark.DEPTH)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class ReplicationBenchmark {
    static final int DEPTH = 16;

    @Param({"1", "3"})
    public int replicas;

    @Param({"4096", "131072"})
    public int bytes;

    private final Turns loop = new Turns();
    private BlockDevice device;
    private ByteBuf data;
    private int succeeded;

    @Setup
    public void open() {
        UUID volumeId = UUID.randomUUID();
        long sizeBytes = (long) DEPTH * bytes;
        ReplicaHost host = new ReplicaHost(loop, _ -> {});
        VolumeRecord.Builder record = VolumeRecord.newBuilder()
                .setVolumeId(volumeId.toString())
                .setAttachment(Attachment.newBuilder().setId("attachment"));
        for (int i = 0; i < replicas; i++) {
            UUID id = UUID.randomUUID();
            // Only snapshots need the pool.
            host.offer(null, new InstantReplica(loop, id, volumeId, sizeBytes));
            record.addMembers(Member.newBuilder().setReplicaId(id.toString()).setInSync(true));
        }
        TargetAssignment assignment = TargetAssignment.newBuilder()
                .setVolume(VolumeDescription.newBuilder().setSizeBytes(sizeBytes))
                .setRecord(record)
                .build();
        TargetPorts ports = new TargetPorts(
                "consumer",
                "boot",
                loop,
                (commit, answered, _) -> {
                    record.setEpoch(1).setTargetCommits(1).setIncarnation(commit.getIncarnation());
                    loop.execute(() -> answered.accept(
                            CommitReply.newBuilder().setRecord(record).build()));
                },
                FreezePort.NONE,
                (_, _, replies) -> host.accept(replies),
                (_, _, replies) -> connect(host, replies),
                UUID::randomUUID,
                AgentMemory.of(AgentMemory.DEFAULT_BYTES));
        Target target = new Target(ports, assignment, new Unobserved());
        target.start();
        loop.runDry();
        if (target.report().getState() != TargetReport.State.SERVING) {
            throw new IllegalStateException("The volume did not open: " + target.report());
        }
        device = target.device();
        data = Unpooled.directBuffer(bytes).writeZero(bytes);
    }

    @Benchmark
    public void write() {
        for (long i = 0; i < DEPTH; i++) {
            device.write(i * bytes, data.retainedDuplicate(), false, this::count);
        }
        finish();
    }

    @Benchmark
    public void read() {
        for (long i = 0; i < DEPTH; i++) {
            device.read(i * bytes, bytes, (outcome, read) -> {
                read.release();
                count(outcome);
            });
        }
        finish();
    }

    private void count(BlockDevice.Outcome outcome) {
        succeeded += outcome == BlockDevice.Outcome.OK ? 1 : 0;
    }

    private void finish() {
        loop.runDry();
        if (succeeded != DEPTH) {
            throw new IllegalStateException("Only " + succeeded + " requests succeeded");
        }
        succeeded = 0;
    }

    private Port<Request> connect(ReplicaHost host, Port<Reply> replies) {
        Port<Request> session = host.accept(wire(FrameCodec::readReplies, replies));
        return wire(FrameCodec::readRequests, session);
    }

    private interface Decoder<T> {
        void decode(ByteBuf batch, Consumer<T> receiver) throws MalformedFrameException;
    }

    private <T extends Frame> Port<T> wire(Decoder<T> decoder, Port<T> receiver) {
        ByteBuf batch = Unpooled.directBuffer();
        Runnable deliver = () -> {
            try {
                FrameCodec.appendChecksum(batch);
                decoder.decode(batch, receiver::send);
                batch.clear();
            } catch (MalformedFrameException e) {
                throw new IllegalStateException(e);
            }
        };
        return new Port<>() {
            @Override
            public void send(T message) {
                if (!batch.isReadable()) {
                    loop.execute(deliver);
                }
                FrameCodec.append(batch, message);
            }

            @Override
            public void end(String reason) {
                throw new IllegalStateException("A stream ended: " + reason);
            }
        };
    }

    /** A loop whose clock stands still, so that no periodic work runs. */
    private static final class Turns implements Loop {
        private final Queue<Runnable> tasks = new ArrayDeque<>();

        void runDry() {
            while (!tasks.isEmpty()) {
                tasks.remove().run();
            }
        }

        @Override
        public long nanoTime() {
            return 0;
        }

        @Override
        public void execute(Runnable task) {
            tasks.add(task);
        }

        @Override
        public Timer schedule(Duration delay, Runnable task) {
            return Timer.NONE;
        }
    }

    private static final class Unobserved implements Target.Observer {
        @Override
        public void changed(Target target) {}

        @Override
        public void copiedForRebuild(int bytes) {}
    }
}
