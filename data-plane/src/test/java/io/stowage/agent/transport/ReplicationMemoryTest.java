package io.stowage.agent.transport;

import static io.stowage.agent.transport.ScriptedPools.SLOW;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.internal.PlatformDependent;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Nodes that replicate to each other over real gRPC, each with the least memory that an agent has. */
class ReplicationMemoryTest {
    private static final int MIB = 1 << 20;
    private static final ByteBuf DATA = Unpooled.directBuffer(MIB).writeZero(MIB);

    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final List<Peer> peers = new ArrayList<>();
    private final List<Stream> streams = new ArrayList<>();

    @AfterEach
    void nothingStaysCharged() {
        try {
            streams.forEach(Stream::close);
            for (Peer peer : peers) {
                peer.loop.execute(peer.pools::becomeQuick);
                peer.memory.forEach((use, budget) -> peer.await(
                        use + " to be free", () -> budget.usedBytes() == 0 && budget.waitingRequests() == 0));
            }
        } finally {
            for (Peer peer : peers) {
                peer.server.close();
            }
            peers.forEach(peer -> peer.loop.close());
        }
        assertThat(bugs).isEmpty();
    }

    @Test
    void eightNodesThatWriteToOneSlowDiskStayWithinItsNodesBudget() {
        Peer slow = new Peer();
        List<Stream> writers = new ArrayList<>();
        for (int node = 0; node < 8; node++) {
            Peer writer = new Peer();
            IntStream.range(0, 3).forEach(_ -> writers.add(new Stream(writer, slow, SLOW)));
        }
        long directBefore = PlatformDependent.usedDirectMemory();

        writers.forEach(stream -> stream.send(Op.WRITE, 16, MIB));
        long limitBytes = slow.memory.receiving().limitBytes();
        slow.await(
                "every write to be announced",
                () -> slow.memory.receiving().usedBytes() / MIB
                                + slow.memory.receiving().waitingRequests()
                        == 24 * 16);

        assertThat(slow.memory.receiving().peakBytes()).isLessThanOrEqualTo(limitBytes);
        assertThat(PlatformDependent.usedDirectMemory() - directBefore)
                .as("for 384 MiB of writes, in all nine nodes")
                .isLessThan(128L * MIB);
        slow.loop.execute(slow.pools::becomeQuick);
        writers.forEach(Stream::awaitAnswers);
    }

    @Test
    void aHungDiskKeepsItsShareAndStopsNoOtherPoolOfItsNode() {
        Peer target = new Peer();
        Peer replica = new Peer();
        List<Stream> hung = IntStream.range(0, 32)
                .mapToObj(_ -> new Stream(target, replica, SLOW))
                .toList();
        hung.forEach(stream -> stream.send(Op.WRITE, 4, MIB).send(Op.READ, 4, MIB));
        replica.await("a full share", () -> replica.memory.receiving().waitingRequests() > 100);

        new Stream(target, replica, "other")
                .send(Op.WRITE, 64, MIB)
                .send(Op.READ, 64, MIB)
                .awaitAnswers();

        assertThat(hung)
                .allSatisfy(stream -> assertThat(stream.timesQueued.get()).isZero());
        hung.forEach(Stream::close);
        replica.await("the streams to end", () -> replica.memory.receiving().waitingRequests() == 0);
        assertThat(replica.memory.receiving().usedBytes())
                .as("what the disk still has")
                .isPositive();
    }

    @Test
    void aHungDiskWithManyPeersStopsNoOtherPoolEither() {
        Peer replica = new Peer();
        List<Stream> hung = IntStream.range(0, 16)
                .mapToObj(_ -> new Stream(new Peer(), replica, SLOW))
                .toList();
        hung.forEach(stream -> stream.send(Op.READ, 1, MIB).send(Op.WRITE, 4, MIB));
        Budget receiving = replica.memory.receiving();
        replica.await(
                "every write to be announced",
                () -> receiving.usedBytes() / MIB + receiving.waitingRequests() == 16 * 4);

        new Stream(new Peer(), replica, "other")
                .send(Op.WRITE, 8, MIB)
                .send(Op.READ, 8, MIB)
                .awaitAnswers();
    }

    @Test
    void aStreamThatWaitsBehindAnotherIsToldSoWhileTheDiskWorks() {
        Peer target = new Peer();
        Peer replica = new Peer();
        Stream ahead = new Stream(target, replica, SLOW);
        Stream behind = new Stream(target, replica, SLOW);
        ahead.send(Op.WRITE, 1000, MIB);
        behind.send(Op.WRITE, 1, MIB);

        replica.await("the notice", () -> {
            replica.pools.answerOne();
            return behind.timesQueued.get() > 0;
        });

        assertThat(behind.answers.availablePermits()).isZero();
        assertThat(ahead.timesQueued.get()).as("it waits only for itself").isZero();
    }

    @Test
    void nodesThatAreEachOthersTargetsAndReplicasDoNotDeadlock() {
        List<Peer> nodes = List.of(new Peer(), new Peer(), new Peer());
        for (int i = 0; i < 48; i++) {
            new Stream(nodes.get(i % 3), nodes.get((i + 1 + i / 24) % 3), "pool-" + i);
        }

        for (int bytes : new int[] {MIB, 4096, 100 << 10, MIB}) {
            streams.forEach(stream -> stream.send(Op.READ, 2, bytes).send(Op.WRITE, 2, bytes));
        }

        streams.forEach(Stream::awaitAnswers);
    }

    @Test
    void aFrozenPeerHoldsOneShareOfTheSendersMemory() {
        Peer target = new Peer();
        Peer frozen = new Peer();
        List<Stream> stuck = IntStream.range(0, 200)
                .mapToObj(_ -> new Stream(target, frozen, "pool"))
                .toList();
        Semaphore thaw = new Semaphore(0);
        frozen.loop.execute(thaw::acquireUninterruptibly);
        try {
            stuck.forEach(stream -> stream.send(Op.WRITE, 4, 128 << 10));
            target.await("a full share", () -> target.memory.sending().waitingRequests() > 0);

            new Stream(target, new Peer(), "pool").send(Op.WRITE, 32, MIB).awaitAnswers();
        } finally {
            thaw.release();
        }
        stuck.forEach(Stream::awaitAnswers);
    }

    @Test
    void anAgentsConnectionsHoldOneShareBetweenThem() {
        Peer target = new Peer();
        Peer replica = new Peer();
        List<Stream> stuck = IntStream.range(0, 8)
                .mapToObj(_ ->
                        new Stream(target, replica, SLOW, new ReplicationClient(target.loop, null, target.sending)))
                .toList();
        stuck.forEach(stream -> stream.send(Op.WRITE, 4, MIB));

        Budget receiving = replica.memory.receiving();
        replica.await(
                "every write to be announced",
                () -> receiving.usedBytes() / MIB + receiving.waitingRequests() == 8 * 4);
        assertThat(receiving.peakBytes() / MIB).isEqualTo(4);
    }

    @Test
    void aTargetThatReservesNothingIsHeldBackAndLosesNothing() {
        Peer target = new Peer();
        Peer replica = new Peer();
        Stream old = new Stream(target, replica, SLOW, new FirstReleaseClient(target.loop));

        old.send(Op.WRITE, 24, MIB).send(Op.READ, 4, MIB).send(Op.WRITE, 100, 4096);
        replica.await("a full share", () -> replica.memory.receiving().waitingRequests() == 1);
        replica.loop.execute(replica.pools::becomeQuick);

        old.awaitAnswers();
        assertThat(replica.memory.receiving().peakBytes() / MIB).isEqualTo(4);
    }

    private final class Peer {
        final NettyLoop loop = new NettyLoop(bugs::add);
        final AgentMemory memory = AgentMemory.of(64 * MIB);
        final ScriptedPools pools = new ScriptedPools(loop);
        final SendingAccounts sending = new SendingAccounts(memory.sending());
        final ReplicationClient client = new ReplicationClient(loop, null, sending);
        final GrpcServer server;

        Peer() {
            try {
                InetSocketAddress listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
                server = ReplicationServer.start(
                        loop, "node", listen, null, memory, () -> new ReplicationServer.Seat(loop, pools, () -> {}));
            } catch (IOException e) {
                throw new AssertionError(e);
            }
            peers.add(this);
        }

        /** Tries the condition on the node's loop. */
        void await(String what, BooleanSupplier condition) {
            var later = CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS, loop);
            for (int tries = 0;
                    !CompletableFuture.supplyAsync(condition::getAsBoolean, later)
                            .join();
                    tries++) {
                assertThat(tries).as("tries for %s", what).isLessThan(3000);
            }
        }
    }

    private final class Stream implements Port<Reply> {
        final Semaphore answers = new Semaphore(0);
        final AtomicInteger timesQueued = new AtomicInteger();

        private final Peer from;
        private Port<Request> requests;
        private int lastId;
        private int unanswered = 1;

        Stream(Peer from, Peer to, String pool) {
            this(from, to, pool, from.client);
        }

        Stream(Peer from, Peer to, String pool, ReplicaConnector client) {
            this.from = from;
            ByteBuf opening = Unpooled.wrappedBuffer(
                    OpenRequest.newBuilder().setReplicaId(pool).build().toByteArray());
            from.loop.execute(() -> {
                requests = client.connect("node", "127.0.0.1:" + to.server.port(), this);
                requests.send(new Request(Op.OPEN, ++lastId, Request.HEAD, 0, 0, opening));
            });
            streams.add(this);
            awaitAnswers();
        }

        Stream send(Op op, int count, int bytes) {
            unanswered += count;
            from.loop.execute(() -> {
                for (int i = 0; i < count; i++) {
                    ByteBuf payload = op == Op.WRITE ? DATA.retainedSlice(0, bytes) : Unpooled.EMPTY_BUFFER;
                    requests.send(new Request(op, ++lastId, Request.HEAD, 0, bytes, payload));
                }
            });
            return this;
        }

        void awaitAnswers() {
            try {
                assertThat(answers.tryAcquire(unanswered, 1, TimeUnit.MINUTES))
                        .as("all answered; bugs: %s", bugs)
                        .isTrue();
                unanswered = 0;
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        void close() {
            from.loop.execute(() -> requests.end("the test is over"));
        }

        @Override
        public void send(Reply reply) {
            reply.payload().release();
            answers.release();
        }

        @Override
        public void queued() {
            timesQueued.incrementAndGet();
        }

        @Override
        public void end(String reason) {}
    }
}
