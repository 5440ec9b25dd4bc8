package io.stowage.csi.node;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.IscsiSession;
import io.stowage.protocol.Features;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.protocol.v1.GetAgentStatusRequest;
import io.stowage.protocol.v1.GetLunRequest;
import io.stowage.protocol.v1.Lun;
import io.stowage.protocol.v1.NodeAgentGrpc;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Asks this node's agent whether it serves a volume, and takes its orders to freeze. */
final class AgentClient implements AutoCloseable {
    private static final int TIMEOUT_SECONDS = 15;

    private final Path socket;
    private final ManagedChannel channel;

    AgentClient(Path socket) {
        this.socket = socket;
        channel = UnixSockets.connect(socket);
    }

    /** What the agent says about a volume. */
    sealed interface Answer {
        /** Whether the session's I/O can never succeed again. */
        default boolean invalidates(IscsiSession session) {
            return this instanceof Ended || (this instanceof Served(Lun lun) && session.outdatedBy(lun));
        }
    }

    record Served(Lun lun) implements Answer {
        @Override
        public String toString() {
            return lun.getTargetIqn(); // Not the secret.
        }
    }

    /** The volume is not attached here, or its attachment has failed. */
    record Ended(Refusal why) implements Answer {}

    /** The agent is away, or is still opening the volume. */
    record Unknown(Refusal why) implements Answer {}

    StreamObserver<FreezeAnswer> freezes(StreamObserver<FreezeOrder> orders) {
        redial();
        return NodeAgentGrpc.newStub(channel).freezes(orders);
    }

    Answer ask(String volume) {
        redial();
        try {
            return new Served(NodeAgentGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .getLun(GetLunRequest.newBuilder().setVolumeName(volume).build()));
        } catch (StatusRuntimeException e) {
            Status status = e.getStatus();
            return switch (status.getCode()) {
                case NOT_FOUND -> new Ended(Refusal.notFound("volume " + volume + " is not attached to this node"));
                case FAILED_PRECONDITION ->
                    new Ended(Refusal.precondition(
                            "the attachment of volume " + volume + " has failed: " + status.getDescription()));
                default ->
                    new Unknown(Refusal.unavailable("the agent at " + socket + " does not serve volume " + volume
                            + " now: " + status.getDescription() + ". Check the agent's pod on this node"));
            };
        }
    }

    /** The volumes that this node may mount over NFS. Empty unless the agent is sure. */
    Optional<List<String>> nfsVolumes() {
        redial();
        try {
            return Optional.of(NodeAgentGrpc.newBlockingStub(channel)
                            .withDeadlineAfter(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                            .getAgentStatus(GetAgentStatusRequest.getDefaultInstance()))
                    .filter(status -> status.getGatewayConnected()
                            && status.getFeaturesList().contains(Features.SHARED_VOLUMES))
                    .map(status -> List.copyOf(status.getNfsVolumeNamesList()));
        } catch (StatusRuntimeException _) {
            return Optional.empty();
        }
    }

    /** False where another node of a shared volume writes its encryption header, or none may. */
    boolean mayWriteHeader(String volume) {
        if (ask(volume) instanceof Served(Lun lun)) {
            return !lun.getSecondary() && !lun.getReadOnly();
        }
        throw Refusal.unavailable("the agent does not serve volume " + volume + " now");
    }

    /** After a long absence, gRPC would wait up to two minutes before it dials again. */
    private void redial() {
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            channel.enterIdle();
        }
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
