package io.stowage.agent;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.stowage.agent.transport.Channels;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.CheckGatewayRequest;
import io.stowage.protocol.v1.GatewayGrpc;
import io.stowage.protocol.v1.GatewayHealth;
import java.util.function.Consumer;

/**
 * Makes the answers to calls tasks of the control loop. gRPC may call back from another thread, and would swallow an
 * exception.
 */
record GatewayCalls(Loop loop, String node) {
    /** {@code answered} gets why the gateway cannot commit, which is empty if it can. */
    void check(GatewayGrpc.GatewayStub gateway, Consumer<String> answered, Consumer<String> failed) {
        gateway.check(
                CheckGatewayRequest.newBuilder().setNode(node).build(),
                this.<GatewayHealth>onLoop(
                        health -> answered.accept(health.getOutage()),
                        status -> {
                            // A gateway of 0.1.0 lacks the method, but has shown that it is alive.
                            if (status.getCode() == Status.Code.UNIMPLEMENTED) {
                                answered.accept("");
                            } else {
                                failed.accept(Channels.describe(status));
                            }
                        },
                        () -> {}));
    }

    <T> StreamObserver<T> observer(Consumer<T> next, Consumer<String> failed, Runnable completed) {
        return onLoop(next, status -> failed.accept(Channels.describe(status)), completed);
    }

    private <T> StreamObserver<T> onLoop(Consumer<T> next, Consumer<Status> failed, Runnable completed) {
        return new StreamObserver<>() {
            @Override
            public void onNext(T message) {
                loop.execute(() -> next.accept(message));
            }

            @Override
            public void onError(Throwable error) {
                loop.execute(() -> failed.accept(Status.fromThrowable(error)));
            }

            @Override
            public void onCompleted() {
                loop.execute(completed);
            }
        };
    }
}
