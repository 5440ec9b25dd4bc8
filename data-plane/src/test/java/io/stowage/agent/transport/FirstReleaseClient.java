package io.stowage.agent.transport;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.stowage.loop.NettyLoop;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.ReplicaConnector;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;

/** Streams as version 0.1.0 runs them: every request leaves at once, and every message must be a batch. */
record FirstReleaseClient(NettyLoop loop) implements ReplicaConnector {
    @Override
    public Port<Request> connect(String node, String address, Port<Reply> replies) {
        ManagedChannel channel = Channels.to(address, node, null, loop).build();
        ClientCall<ByteBuf, ByteBuf> call = channel.newCall(FirstReleaseMethod.STREAM, CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(ByteBuf batch) {
                        try {
                            FrameCodec.readReplies(batch, replies::send);
                        } catch (MalformedFrameException e) {
                            loop.fail(e);
                        } finally {
                            batch.release();
                        }
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        replies.end(Channels.describe(status));
                    }
                },
                new Metadata());
        call.request(Integer.MAX_VALUE);

        return new Port<>() {
            @Override
            public void send(Request request) {
                call.sendMessage(FirstReleaseMethod.batchOf(request));
            }

            @Override
            public void end(String reason) {

                channel.shutdownNow();
            }
        };
    }
}
