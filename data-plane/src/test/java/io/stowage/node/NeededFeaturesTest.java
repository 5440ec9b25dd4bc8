package io.stowage.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.netty.buffer.Unpooled;
import io.stowage.memory.AgentMemory;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.NodeReport;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.protocol.v1.OpenRequest;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.protocol.v1.ReplicaReport;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimStorage;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.PoolSettings;
import io.stowage.volume.snapshot.FreezePort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real node among labels, records and peers of other versions. */
class NeededFeaturesTest {
    private static final String LATER = "levitation";
    private static final UUID VOLUME = new UUID(0, 1);
    private static final UUID REPLICA = new UUID(0, 2);
    private static final long SIZE_BYTES = 1 << 20;

    private final SimLoop loop = new SimLoop();
    private final SimStorage storage = new SimStorage(new SplittableRandom(1), PoolSettings.SMALL);
    private final PoolOpener opener = storage.opener(loop);
    private final NodeReport.Builder reported = NodeReport.newBuilder();
    private final List<CommitRequest> commits = new ArrayList<>();
    private final List<Op> sentToPeer = new ArrayList<>();
    private final Node node = new Node(
            new NodePorts(
                    "here",
                    "boot",
                    loop,
                    new NoExports(),
                    (request, answered, _) -> commit(request, answered),
                    FreezePort.NONE,
                    new ChapSecrets(new byte[32]),
                    UUID::randomUUID,
                    AgentMemory.of(AgentMemory.DEFAULT_BYTES)),
            List.of(new SlicePorts(
                    loop, this::openPool, (_, _, replies) -> peerOfTheFirstRelease(replies), null, () -> 0)));

    private VolumeRecord record;
    private Pool pool;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplicaThatNeedsALaterFeatureIsReportedAndStaysShutEvenToATargetThatHasIt(boolean inItsRecord) {
        ReplicaLabel stored = inItsRecord
                ? label(1, LATER)
                : label(1).toBuilder().addNeededFeatures(LATER).build();
        startWithReplica(stored);

        assertThat(reported.getReplicasList())
                .map(ReplicaReport::getMessage)
                .containsOnly(lack("the replica", LATER, "this agent"));
        assertThat(refusal(open(label(2), LATER))).isEqualTo(lack("the replica", LATER, "its agent"));
        assertThat(pool.replica(REPLICA).label()).isEqualTo(stored.toByteArray());
    }

    @Test
    void aReplicaRefusesATargetThatLacksWhatItNeeds() {
        ReplicaLabel stored = label(1, Features.GENERATIONS);
        startWithReplica(stored);

        assertThat(refusal(open(label(2)))).isEqualTo(lack("the replica", Features.GENERATIONS, "the target's agent"));
        assertThat(pool.replica(REPLICA).label()).isEqualTo(stored.toByteArray());
        assertThat(answer(open(label(2, Features.GENERATIONS), Features.GENERATIONS))
                        .status())
                .isEqualTo(ReplyStatus.OK);
    }

    @Test
    void aReplicaStoresNoRecordThatNeedsALaterFeature() {
        startWithReplica(label(1));
        assertThat(refusal(open(label(2, LATER), LATER))).isEqualTo(lack("the volume", LATER, "the replica's agent"));
        assertThat(pool.replica(REPLICA).label()).isEqualTo(label(1).toByteArray());

        Stream stream = open(label(2), LATER);
        assertThat(answer(stream).status()).isEqualTo(ReplyStatus.OK);
        byte[] stored = pool.replica(REPLICA).label();
        stream.ask(Op.STORE_LABEL, label(3, LATER));
        assertThat(refusal(stream)).isEqualTo(lack("the volume", LATER, "the replica's agent"));
        assertThat(pool.replica(REPLICA).label()).isEqualTo(stored);
    }

    @Test
    void aReplicaServesASilentTargetAndAnnouncesItsFeatures() throws InvalidProtocolBufferException {
        startWithReplica(label(1));

        OpenReply reply = OpenReply.parseFrom(answer(open(label(2))).payload().nioBuffer());

        assertThat(reply.getFeaturesList()).isEqualTo(Features.OURS);
    }

    @Test
    void aTargetThatLacksAFeatureNeitherCommitsNorOpensAReplica() {
        TargetReport report = runTarget(label(1, LATER));

        assertThat(report.getMessage()).isEqualTo(lack("the volume", LATER, "this agent"));
        assertThat(commits).isEmpty();
        assertThat(sentToPeer).isEmpty();
    }

    @Test
    void aTargetDoesNotUseASilentReplicaIfTheVolumeNeedsAFeature() {
        TargetReport report = runTarget(label(1, Features.GENERATIONS));

        assertThat(report.getState()).isEqualTo(TargetReport.State.OPENING);
        assertThat(report.getMessage()).contains("waiting for the in-sync replicas on there");
        assertThat(sentToPeer).containsOnly(Op.OPEN);
    }

    private static ReplicaLabel label(long epoch, String... needed) {
        ReplicaLabel.Builder label = ReplicaLabel.newBuilder();
        label.getVolumeBuilder()
                .setId(VOLUME.toString())
                .setName("v")
                .setSizeBytes(SIZE_BYTES)
                .setMinReplicas(1);
        VolumeRecord.Builder record = label.getRecordBuilder()
                .setVolumeId(VOLUME.toString())
                .setEpoch(epoch)
                .setTargetCommits(epoch)
                .setSizeBytes(SIZE_BYTES)
                .addAllNeededFeatures(List.of(needed));
        record.getAttachmentBuilder().setId("attachment").setNode("here");
        record.addMembersBuilder()
                .setReplicaId(REPLICA.toString())
                .setNode("there")
                .setInSync(true);
        return label.build();
    }

    private void startWithReplica(ReplicaLabel label) {
        storage.addDisk("disk", 8 << 20);
        opener.open(
                new PoolOpener.Request("disk", 0, null, false),
                opened -> opened.createReplica(
                        REPLICA, VOLUME, SIZE_BYTES, label.toByteArray(), _ -> opened.close(() -> {})),
                _ -> {});
        loop.runFor(Duration.ofSeconds(1));
        Assignments.Builder assignments = Assignments.newBuilder();
        assignments.addPoolsBuilder().setName("pool").setPath("disk");
        assign(assignments);
    }

    private void openPool(PoolOpener.Request request, Consumer<Pool> opened, Consumer<String> refused) {
        opener.open(request, opened.andThen(open -> pool = open), refused);
    }

    private TargetReport runTarget(ReplicaLabel label) {
        record = label.getRecord();
        Assignments.Builder assignments = Assignments.newBuilder();
        assignments
                .addTargetsBuilder()
                .setVolume(label.getVolume())
                .setRecord(record)
                .addPeersBuilder()
                .setReplicaId(REPLICA.toString())
                .setAddress("there:1");
        assign(assignments);
        return reported.getTargetsList().getLast();
    }

    private void assign(Assignments.Builder assignments) {
        node.assign(assignments.build());
        node.watchBegan((report, accepted) -> {
            reported.mergeFrom(report);
            loop.execute(accepted);
        });
        loop.runFor(Duration.ofSeconds(10));
    }

    private void commit(CommitRequest request, Consumer<CommitReply> answered) {
        commits.add(request);
        record = record.toBuilder()
                .setEpoch(record.getEpoch() + 1)
                .setTargetCommits(record.getTargetCommits() + 1)
                .setIncarnation(request.getIncarnation())
                .build();
        CommitReply reply =
                CommitReply.newBuilder().setApplied(true).setRecord(record).build();
        loop.execute(() -> answered.accept(reply));
    }

    /** It agrees to everything, and announces nothing. */
    private Port<Request> peerOfTheFirstRelease(Port<Reply> replies) {
        return new Port<>() {
            @Override
            public void send(Request request) {
                request.payload().release();
                sentToPeer.add(request.op());
                loop.execute(() -> replies.send(new Reply(ReplyStatus.OK, request.id(), Unpooled.EMPTY_BUFFER)));
            }

            @Override
            public void end(String reason) {}
        };
    }

    private Stream open(ReplicaLabel label, String... features) {
        Stream stream = new Stream();
        stream.ask(
                Op.OPEN,
                OpenRequest.newBuilder()
                        .setReplicaId(REPLICA.toString())
                        .setLabel(label)
                        .addAllFeatures(List.of(features))
                        .build());
        return stream;
    }

    private Reply answer(Stream stream) {
        loop.runUntil(() -> !stream.replies.isEmpty());
        return stream.replies.removeFirst();
    }

    private String refusal(Stream stream) {
        Reply reply = answer(stream);
        assertThat(reply.status()).isEqualTo(ReplyStatus.FAILED);
        return reply.payload().toString(UTF_8);
    }

    private static String lack(String subject, String feature, String part) {
        return subject + " needs the feature " + feature + ", which " + part + " lacks: upgrade it";
    }

    /** A target's end of a stream to the node. */
    private final class Stream implements Port<Reply> {
        final List<Reply> replies = new ArrayList<>();
        private final Port<Request> requests = node.slice(0).accept(this);

        void ask(Op op, Message payload) {
            requests.send(new Request(op, 1, Request.HEAD, 0, 0, Unpooled.wrappedBuffer(payload.toByteArray())));
        }

        @Override
        public void send(Reply reply) {
            replies.add(reply);
        }

        @Override
        public void end(String reason) {}
    }
}
