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
import java.util.Map;
import java.util.function.Function;

/** A stream to a replica whose agent seems to be of a version that lacks some features. */
final class OlderAgentStream implements Port<Request> {
    private static final Map<Op, String> FEATURE_OF_OP =
            Map.of(Op.REVERT, Features.INSTANT_REVERT, Op.LIST_CHANGES, Features.CHANGED_BLOCKS);

    private final List<String> lacked;
    private final Port<Request> requests;
    private int openId = -1;

    OlderAgentStream(List<String> lacked, Port<Reply> target, Function<Port<Reply>, Port<Request>> connect) {
        this.lacked = lacked;
        requests = connect.apply(new Port<>() {
            @Override
            public void send(Reply reply) {
                boolean opened = reply.id() == openId && reply.ok();
                target.send(opened ? new Reply(reply.status(), reply.id(), withoutLacked(reply.payload())) : reply);
            }

            @Override
            public void end(String reason) {
                target.end(reason);
            }
        });
    }

    /** Takes the payload. */
    private ByteBuf withoutLacked(ByteBuf payload) {
        try {
            OpenReply reply = OpenReply.parseFrom(payload.nioBuffer());
            OpenReply.Builder older =
                    reply.toBuilder().clearFeatures().addAllFeatures(Features.missing(reply.getFeaturesList(), lacked));
            if (lacked.contains(Features.INSTANT_REVERT)) {
                older.clearLastRevert();
            }
            return Unpooled.wrappedBuffer(older.build().toByteArray());
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException(e);
        } finally {
            payload.release();
        }
    }

    @Override
    public void send(Request request) {
        if (lacked.contains(FEATURE_OF_OP.getOrDefault(request.op(), ""))) {
            throw Invariant.OLDER_AGENTS_UNDERSTAND.violated("an agent without the feature gets %s", request.op());
        }
        if (request.checksums() != null && lacked.contains(Features.CARRIED_CHECKSUMS)) {
            throw Invariant.OLDER_AGENTS_UNDERSTAND.violated("an agent without the feature gets checksums");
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
