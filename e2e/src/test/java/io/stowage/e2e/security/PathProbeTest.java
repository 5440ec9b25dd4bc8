package io.stowage.e2e.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials.ClientAuth;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.agent.transport.PathProbe;
import io.stowage.agent.transport.PathResult.Outcome;
import io.stowage.agent.transport.ReplicationClient;
import io.stowage.agent.transport.ReplicationServer;
import io.stowage.agent.transport.SendingAccounts;
import io.stowage.agent.transport.ServedReplicas;
import io.stowage.e2e.fixture.Ports;
import io.stowage.loop.NettyLoop;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.operator.tls.Authority;
import io.stowage.protocol.tls.Certificates;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.tls.Identities;
import io.stowage.protocol.v1.PathsGrpc;
import io.stowage.protocol.v1.ProbeReply;
import io.stowage.protocol.v1.ProbeRequest;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the path check makes of real servers on ::1. */
class PathProbeTest {
    private static final InetAddress HOST = InetAddress.ofLiteral("::1");

    private final NettyLoop loop = new NettyLoop(Throwable::printStackTrace);
    private final List<Server> servers = new ArrayList<>();

    @AfterEach
    void stop() {
        servers.forEach(Server::shutdownNow);
        loop.close();
    }

    @Test
    void withTlsOnlyTheNodesOwnCertificatePasses() throws IOException, GeneralSecurityException {
        Authority ours = Authority.create(Instant.now());
        PathProbe probe = new PathProbe(loop, credentials(ours, "a"));
        String address = serve("b", credentials(ours, "b").forServer(ClientAuth.REQUIRE));
        String foreign =
                serve("b", credentials(Authority.create(Instant.now()), "b").forServer(ClientAuth.REQUIRE));

        assertThat(probe.probe("c", address).outcome()).isEqualTo(Outcome.WRONG_CERTIFICATE);
        assertThat(probe.probe("b", foreign).outcome()).isEqualTo(Outcome.WRONG_CERTIFICATE);
        assertThat(probe.probe("b", address).outcome()).isEqualTo(Outcome.OK);
        assertThat(probe.probe("b", serve("b", InsecureServerCredentials.create()))
                        .outcome())
                .isEqualTo(Outcome.FAILED);
    }

    @Test
    void aTargetAndAReplicaEachRefuseAWrongCertificate() throws Exception {
        Authority ours = Authority.create(Instant.now());
        Credentials target = credentials(ours, "a");
        Credentials foreign = credentials(Authority.create(Instant.now()), "a");
        foreign.trust(List.of(ours.certificate()));
        Credentials anonymous = new Credentials();
        anonymous.trust(List.of(ours.certificate()));
        List<String> peers = new CopyOnWriteArrayList<>();
        AgentMemory memory = AgentMemory.of(AgentMemory.DEFAULT_BYTES);
        try (GrpcServer server = ReplicationServer.start(
                loop,
                "b",
                new InetSocketAddress(HOST, 0),
                credentials(ours, "b"),
                memory,
                () -> new ReplicationServer.Seat(loop, new Greeting(peers), () -> {}))) {
            String address = "[::1]:" + server.port();

            assertThat(reasonOfStream(target, "c", address)).contains("c.node.stowage");
            assertThat(reasonOfStream(credentials(Authority.create(Instant.now()), "a"), "b", address))
                    .isNotEqualTo("hello");
            assertThat(reasonOfStream(foreign, "b", address)).isNotEqualTo("hello");
            assertThat(reasonOfStream(anonymous, "b", address)).isNotEqualTo("hello");
            assertThat(reasonOfStream(null, "b", address)).isNotEqualTo("hello");
            assertThat(peers).isEmpty();

            assertThat(reasonOfStream(target, "b", address)).isEqualTo("hello");
            assertThat(peers).containsExactly(Identities.ofNode("a"));
            assertThat(new PathProbe(loop, target).probe("b", address).outcome())
                    .isEqualTo(Outcome.OK);
        }
    }

    private String reasonOfStream(Credentials tls, String node, String address) throws Exception {
        CompletableFuture<String> reason = new CompletableFuture<>();
        SendingAccounts sending = new SendingAccounts(new Budget(1 << 20));
        loop.execute(() -> new ReplicationClient(loop, tls, sending).connect(node, address, new Port<>() {
            @Override
            public void send(Reply reply) {}

            @Override
            public void end(String why) {
                reason.complete(why);
            }
        }));
        return reason.get(1, TimeUnit.MINUTES);
    }

    /** Notes each peer, and ends its stream with a greeting. */
    private final class Greeting implements ServedReplicas {
        private final List<String> peers;

        Greeting(List<String> peers) {
            this.peers = peers;
        }

        @Override
        public Port<Request> accept(String peer, Port<Reply> replies) {
            peers.add(peer);
            loop.execute(() -> replies.end("hello"));
            return new Port<>() {
                @Override
                public void send(Request request) {}

                @Override
                public void end(String reason) {}
            };
        }

        @Override
        public UUID poolIdOf(String replicaId) {
            return null;
        }
    }

    @Test
    void withoutTlsEachFailureHasItsOwnOutcome() throws IOException {
        PathProbe probe = new PathProbe(loop, null);
        try (ServerSocket frozen = new ServerSocket(0, 1, HOST)) {
            assertThat(probe.probe("b", "[::1]:" + frozen.getLocalPort()).outcome())
                    .isEqualTo(Outcome.SILENT);
        }
        assertThat(probe.probe("b", "[::1]:" + Ports.free(1)).outcome()).isEqualTo(Outcome.REFUSED);
        assertThat(probe.probe("b", serve("c", InsecureServerCredentials.create()))
                        .outcome())
                .isEqualTo(Outcome.WRONG_NODE);
        assertThat(probe.probe("b", "").detail()).isEqualTo("the address is not valid");
    }

    private String serve(String node, ServerCredentials credentials) throws IOException {
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(HOST, 0), credentials)
                .addService(new PathsGrpc.PathsImplBase() {
                    @Override
                    public void probe(ProbeRequest request, StreamObserver<ProbeReply> reply) {
                        reply.onNext(ProbeReply.newBuilder().setNode(node).build());
                        reply.onCompleted();
                    }
                })
                .build();
        servers.add(server.start());
        return "[::1]:" + server.getPort();
    }

    private static Credentials credentials(Authority authority, String node)
            throws IOException, GeneralSecurityException {
        KeyPair keys = Certificates.newKeys();
        Credentials credentials = new Credentials();
        credentials.trust(List.of(authority.certificate()));
        credentials.present(
                authority.issue(Identities.ofNode(node), keys.getPublic(), Instant.now(), Duration.ofHours(1)),
                keys.getPrivate());
        return credentials;
    }
}
