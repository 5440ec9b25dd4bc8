package io.stowage.e2e.csi;

import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import io.stowage.e2e.fixture.Guest;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.protocol.v1.NodeAgentGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Takes the agent's place for a while. Unlike the agent, it keeps a filesystem frozen for as long as a test likes. */
final class FreezingAgent extends NodeAgentGrpc.NodeAgentImplBase implements AutoCloseable {
    private final CompletableFuture<StreamObserver<FreezeOrder>> orders = new CompletableFuture<>();
    private final Map<FreezeAnswer, CompletableFuture<String>> problems = new ConcurrentHashMap<>();
    private final SocketRelay relay;
    private final Path realSocket;
    private final Server server;

    FreezingAgent(SocketRelay relay, Path realSocket) throws IOException {
        this.relay = relay;
        this.realSocket = realSocket;
        Path socket = realSocket.resolveSibling("other.sock");
        server = UnixSockets.serve(socket, List.of(bindService()));
        relay.redirect(socket);
    }

    @Override
    public StreamObserver<FreezeAnswer> freezes(StreamObserver<FreezeOrder> observer) {
        orders.complete(observer);
        return new StreamObserver<>() {
            @Override
            public void onNext(FreezeAnswer answer) {
                problemOf(answer.getId(), answer.getThaw()).complete(answer.getProblem());
            }

            @Override
            public void onError(Throwable cause) {}

            @Override
            public void onCompleted() {}
        };
    }

    /** Returns the answer's problem. */
    String freeze(long id, Claim claim) {
        return order(id, claim, false);
    }

    String thaw(long id, Claim claim) {
        return order(id, claim, true);
    }

    private String order(long id, Claim claim, boolean thaw) {
        await(orders)
                .onNext(FreezeOrder.newBuilder()
                        .setId(id)
                        .setVolumeName(claim.name())
                        .setThaw(thaw)
                        .build());
        return await(problemOf(id, thaw));
    }

    private CompletableFuture<String> problemOf(long id, boolean thaw) {
        return problems.computeIfAbsent(
                FreezeAnswer.newBuilder().setId(id).setThaw(thaw).build(), _ -> new CompletableFuture<>());
    }

    private static <T> T await(CompletableFuture<T> future) {
        return future.orTimeout(Guest.STEP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    @Override
    public void close() throws IOException {
        server.shutdownNow();
        relay.redirect(realSocket);
    }
}
