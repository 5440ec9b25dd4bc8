package io.stowage.admin;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.GetAgentStatusRequest;
import io.stowage.protocol.v1.GetLunRequest;
import io.stowage.protocol.v1.Lun;
import io.stowage.protocol.v1.NodeAgentGrpc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Asks an agent on this machine, over its Unix socket. */
public record AgentClient(Path socket) {
    private static final int DEADLINE_SECONDS = 10;

    /** Empty when the agent doesn't answer. */
    public Optional<AgentStatus> status() {
        try {
            return Optional.of(call(agent -> agent.getAgentStatus(GetAgentStatusRequest.getDefaultInstance())));
        } catch (StatusRuntimeException _) {
            return Optional.empty();
        }
    }

    public boolean runsOn(String node) {
        return status().filter(status -> status.getNode().equals(node)).isPresent();
    }

    /** Throws a {@link StatusRuntimeException} unless the agent serves the volume. */
    public Lun lun(String volume) {
        return call(agent ->
                agent.getLun(GetLunRequest.newBuilder().setVolumeName(volume).build()));
    }

    /** The LUN's URL with its CHAP secret, in the form that libiscsi and qemu take. */
    public static String url(Lun lun) {
        return "iscsi://%s%%%s@%s/%s/0"
                .formatted(lun.getChapUser(), lun.getChapSecret(), lun.getPortal(), lun.getTargetIqn());
    }

    /**
     * Opens a new channel for each call. A kept channel would back off for seconds after failing to reach an agent that
     * is starting.
     */
    private <T> T call(Function<NodeAgentGrpc.NodeAgentBlockingStub, T> call) {
        if (!Files.exists(socket)) {
            throw Status.UNAVAILABLE.withDescription("no socket at " + socket).asRuntimeException();
        }
        ManagedChannel channel = UnixSockets.connect(socket);
        try {
            return call.apply(
                    NodeAgentGrpc.newBlockingStub(channel).withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS));
        } finally {
            channel.shutdownNow();
        }
    }
}
