package io.stowage.node;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Invariant;
import io.stowage.loop.Loop;
import io.stowage.loop.NettyLoop;
import io.stowage.loop.Polling;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.Attachment;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.scsi.Exports;
import io.stowage.scsi.Exports.Export;
import io.stowage.sim.SimScratch;
import io.stowage.store.PoolOpener;
import io.stowage.store.PoolSettings;
import io.stowage.store.open.PoolHost;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.CacheSlots;
import io.stowage.volume.snapshot.FreezePort;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * The requests per second of a real node, with real loops, targets and pools, over disks that cost nothing. Sixteen
 * volumes each run the published job. The front end's copy and its budget are in, and sockets are left out.
 */
@State(Scope.Benchmark)
@OperationsPerInvocation(SliceBenchmark.REQUESTS)
@Fork(1)
@Warmup(iterations = 6, time = 1)
@Measurement(iterations = 5, time = 1)
public class SliceBenchmark {
    static final int REQUESTS = 200_000;
    private static final int VOLUMES = 16;
    private static final int DEPTH = 16;
    private static final int BLOCK_BYTES = 4096;
    private static final int VOLUME_BLOCKS = 12_800;
    private static final long DISK_BYTES = 8L << 30;

    /** The loads report their progress in such steps, so that they seldom touch what they share. */
    private static final int STEP = 1000;

    @Param({"1", "2"})
    public int loops;

    @Param({"1", "2"})
    public int pools;

    /** All but one are on other nodes. */
    @Param({"1", "3"})
    public int replicas;

    private final List<NettyLoop> threads = new ArrayList<>();
    private final AgentMemory memory = AgentMemory.of(AgentMemory.DEFAULT_BYTES);
    private final Map<String, VolumeRecord.Builder> records = new HashMap<>();
    private final Map<String, String> poolIds = new ConcurrentHashMap<>();
    private final Semaphore steps = new Semaphore(0);
    private final Semaphore opened = new Semaphore(0);
    private NettyLoop control;
    private Node node;
    private volatile boolean stopped;

    @Setup
    public void start() throws InterruptedException {
        control = newLoop(Polling.NEVER);
        CacheSlots caches = new CacheSlots(memory.cacheBytes());
        List<SlicePorts> slices =
                IntStream.range(0, loops).mapToObj(_ -> newSlice(caches)).toList();
        node = new Node(
                new NodePorts(
                        "here",
                        "boot",
                        control,
                        new NoExports(),
                        this::commit,
                        FreezePort.NONE,
                        new ChapSecrets(new byte[32]),
                        UUID::randomUUID,
                        memory),
                slices);
        control.execute(() -> node.assign(poolAssignments().build()));
        opened.acquire(pools);
        Assignments.Builder assignments = poolAssignments();
        IntStream.range(0, VOLUMES).forEach(volume -> addVolume(assignments, volume));
        control.execute(() -> node.assign(assignments.build()));
        // Each load first fills its volume.
        opened.acquire(VOLUMES);
    }

    @Benchmark
    public void publishedJob() throws InterruptedException {
        steps.drainPermits();
        steps.acquire(REQUESTS / STEP);
    }

    @TearDown
    public void stop() {
        stopped = true;
        threads.forEach(NettyLoop::close);
    }

    private NettyLoop newLoop(Polling polling) {
        threads.add(new NettyLoop("loop", polling, bug -> {
            bug.printStackTrace();
            Runtime.getRuntime().halt(1);
        }));
        return threads.getLast();
    }

    private SlicePorts newSlice(CacheSlots caches) {
        NettyLoop loop = newLoop(Polling.AUTO);
        PoolHost host = new PoolHost(
                loop, new SimScratch(), new SplittableRandom(), PoolSettings.PRODUCTION, new CacheMemory(caches, loop));
        PoolOpener opener = (request, open, refused) -> host.open(
                request.path(),
                new FreeDisk(loop, DISK_BYTES),
                false,
                pool -> {
                    poolIds.put(request.path(), pool.id().toString());
                    open.accept(pool);
                    opened.release();
                },
                reason -> loop.fail(new IllegalStateException(reason)));
        Exports loads = new Exports() {
            @Override
            public void add(Export export) {
                Load load = new Load(loop, export.device());
                loop.execute(() -> IntStream.range(0, DEPTH).forEach(_ -> load.next()));
            }

            @Override
            public void add(SharedExport export) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void remove(String volumeName) {}
        };
        return new SlicePorts(loop, opener, (_, _, replies) -> new InstantPeer(loop, replies), loads, () -> 0);
    }

    private Assignments.Builder poolAssignments() {
        Assignments.Builder assignments = Assignments.newBuilder().setComplete(true);
        for (int pool = 0; pool < pools; pool++) {
            String name = "pool-" + pool;
            assignments.addPoolsBuilder().setName(name).setPath(name).setPoolId(poolIds.getOrDefault(name, ""));
        }
        return assignments;
    }

    private void addVolume(Assignments.Builder assignments, int number) {
        String id = new UUID(1, number).toString();
        VolumeDescription volume = VolumeDescription.newBuilder()
                .setId(id)
                .setName("v" + number)
                .setSizeBytes((long) VOLUME_BLOCKS * BLOCK_BYTES)
                .build();
        VolumeRecord.Builder record = VolumeRecord.newBuilder()
                .setVolumeId(id)
                .setAttachment(Attachment.newBuilder().setId(id).setNode("here").setExported(true));
        for (int i = 0; i < replicas; i++) {
            record.addMembers(Member.newBuilder()
                    .setReplicaId(new UUID(2 + i, number).toString())
                    .setNode(i == 0 ? "here" : "peer-" + i)
                    .setInSync(true));
        }
        records.put(id, record);
        assignments
                .addReplicasBuilder()
                .setReplicaId(record.getMembers(0).getReplicaId())
                .setPoolId(poolIds.get("pool-" + number % pools))
                .setVolume(volume)
                .setIntent(ReplicaAssignment.Intent.CREATE);
        assignments.addTargetsBuilder().setVolume(volume).setRecord(record);
    }

    private void commit(CommitRequest request, Consumer<CommitReply> answered, Consumer<String> unanswered) {
        VolumeRecord.Builder record = records.get(request.getVolumeId());
        record.setEpoch(record.getEpoch() + 1)
                .setTargetCommits(record.getTargetCommits() + 1)
                .setIncarnation(request.getIncarnation());
        if (!request.getServedBootId().isEmpty()) {
            record.getAttachmentBuilder().setServedBootId(request.getServedBootId());
        }
        CommitReply reply = CommitReply.newBuilder().setRecord(record).build();
        control.execute(() -> answered.accept(reply));
    }

    private final class Load implements BlockDevice.Done, BlockDevice.ReadDone {
        private final BlockDevice device;
        private final Budget.Account account;
        private final ByteBuf socket = Unpooled.directBuffer(BLOCK_BYTES).writeZero(BLOCK_BYTES);
        private final SplittableRandom random = new SplittableRandom();
        private long sent;

        Load(Loop loop, BlockDevice device) {
            this.device = device;
            account = memory.commands().newAccount(loop);
        }

        void next() {
            Invariant.check(account.tryTake(VolumeMemory.costOf(BLOCK_BYTES)), "the budget has room");
            boolean filling = sent < VOLUME_BLOCKS;
            long offset = (filling ? sent : random.nextInt(VOLUME_BLOCKS)) * BLOCK_BYTES;
            if (filling || random.nextBoolean()) {
                device.write(
                        offset, AlignedBuffers.allocate(BLOCK_BYTES).setBytes(0, socket, 0, BLOCK_BYTES), false, this);
            } else {
                device.read(offset, BLOCK_BYTES, this);
            }
            if (++sent == VOLUME_BLOCKS) {
                opened.release();
            } else if (sent % STEP == 0) {
                steps.release();
            }
        }

        @Override
        public void done(BlockDevice.Outcome outcome, ByteBuf data) {
            socket.setBytes(0, data, data.readerIndex(), BLOCK_BYTES);
            data.release();
            done(outcome);
        }

        @Override
        public void done(BlockDevice.Outcome outcome) {
            Invariant.check(outcome == BlockDevice.Outcome.OK, "every request succeeds");
            account.giveBack(VolumeMemory.costOf(BLOCK_BYTES));
            if (!stopped) {
                next();
            }
        }
    }
}
