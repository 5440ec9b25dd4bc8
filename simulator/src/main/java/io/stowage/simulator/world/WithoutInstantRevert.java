package io.stowage.simulator.world;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import java.util.List;
import java.util.function.Function;

/** A stream to a replica whose agent seems to be of a version without the instant revert. */
final class WithoutInstantRevert implements Port<Request> {
    private final Port<Request> requests;
    private int openId = -1;

    WithoutInstantRevert(Port<Reply> target, Function<Port<Reply>, Port<Request>> connect) {
        requests = connect.apply(new Port<>() {
            @Override
            public void send(Reply reply) {
                boolean opened = reply.id() == openId && reply.ok();
                target.send(opened ? new Reply(reply.status(), reply.id(), withoutFeature(reply.payload())) : reply);
            }

            @Override
            public void end(String reason) {
                target.end(reason);
            }
        });
    }

    /** Takes the payload. */
    private static ByteBuf withoutFeature(ByteBuf payload) {
        try {
            OpenReply reply = OpenReply.parseFrom(payload.nioBuffer());
            return Unpooled.wrappedBuffer(reply.toBuilder()
                    .clearLastRevert()
                    .clearFeatures()
                    .addAllFeatures(Features.missing(reply.getFeaturesList(), List.of(Features.INSTANT_REVERT)))
                    .build()
                    .toByteArray());
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e);
        } finally {
            payload.release();
        }
    }

    @Override
    public void send(Request request) {
        if (request.op() == Op.REVERT) {
            throw Invariant.OLDER_AGENTS_UNDERSTAND.violated("an agent without the feature is asked to revert");
        }
        if (request.op() == Op.OPEN) {
            openId = request.id();
        }
        requests.send(request);
    }

    @Override
    public void end(String reason) {
        requests.end(reason);
    }
}
