package io.stowage.agent;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.stowage.loop.Loop;
import io.stowage.node.ChapSecrets;
import io.stowage.node.Node;
import io.stowage.node.ServedLun;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import io.stowage.protocol.v1.GetAgentStatusRequest;
import io.stowage.protocol.v1.GetLunRequest;
import io.stowage.protocol.v1.Lun;
import io.stowage.protocol.v1.NodeAgentGrpc;
import io.stowage.protocol.v1.TargetReport;
import java.util.Optional;

/** What the agent answers on its Unix socket. */
final class NodeService extends NodeAgentGrpc.NodeAgentImplBase {
    private final Loop loop;
    private final Node node;
    private final ChapSecrets secrets;
    private final String portal;
    private final PluginFreezes freezes;

    NodeService(Loop loop, Node node, ChapSecrets secrets, String portal, PluginFreezes freezes) {
        this.loop = loop;
        this.node = node;
        this.secrets = secrets;
        this.portal = portal;
        this.freezes = freezes;
    }

    @Override
    public void getLun(GetLunRequest request, StreamObserver<Lun> response) {
        String name = request.getVolumeName();
        loop.execute(() -> {
            Status absent = absent(name);
            node.sliceOfExport(name)
                    .ifPresentOrElse(
                            slice -> slice.loop().execute(() -> describe(name, slice.lun(name), absent, response)),
                            () -> response.onError(absent.asException()));
        });
    }

    private void describe(String name, Optional<ServedLun> served, Status absent, StreamObserver<Lun> response) {
        Status status = served.map(ServedLun::state).map(NodeService::statusOf).orElse(absent);
        if (status.isOk()) {
            answer(response, withLogin(name, served.orElseThrow().lun()));
        } else {
            response.onError(status.asException());
        }
    }

    private Status absent(String name) {
        return node.assigned()
                ? Status.NOT_FOUND.withDescription("volume " + name + " is not attached to this node")
                : Status.UNAVAILABLE.withDescription("the agent has not reached the control plane yet");
    }

    private static Status statusOf(TargetReport report) {
        return switch (report.getState()) {
            case SERVING -> Status.OK;
            case FAILED -> Status.FAILED_PRECONDITION.withDescription(report.getMessage());
            case OPENING, UNRECOGNIZED ->
                Status.UNAVAILABLE.withDescription(
                        report.getMessage().isEmpty() ? "the volume is opening" : report.getMessage());
        };
    }

    private Lun withLogin(String name, Lun lun) {
        return lun.toBuilder()
                .setPortal(portal)
                .setTargetIqn(LunIdentity.targetIqn(name))
                .setChapUser(ChapSecrets.USER)
                .setChapSecret(secrets.of(lun.getAttachmentId()))
                .build();
    }

    @Override
    public void getAgentStatus(GetAgentStatusRequest request, StreamObserver<AgentStatus> response) {
        loop.execute(() -> node.status(status -> answer(response, status)));
    }

    @Override
    public StreamObserver<FreezeAnswer> freezes(StreamObserver<FreezeOrder> orders) {
        // Without a handler, an order that crosses the plugin's cancellation would throw on the agent's loop.
        ((ServerCallStreamObserver<FreezeOrder>) orders).setOnCancelHandler(() -> {});
        return freezes.accept(orders);
    }

    private static <T> void answer(StreamObserver<T> response, T message) {
        response.onNext(message);
        response.onCompleted();
    }
}
