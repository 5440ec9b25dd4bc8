package io.stowage.node;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.OpenReply;
import io.stowage.replica.FrameCodec;
import io.stowage.replica.GranulePages;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** A stream to another node that costs this one what the real one does above the socket, and is answered at once. */
final class InstantPeer implements Port<Request> {
    private final Loop loop;
    private final Port<Reply> replies;
    private final ByteBuf batch = Unpooled.directBuffer();
    private final List<Reply> answers = new ArrayList<>();

    InstantPeer(Loop loop, Port<Reply> replies) {
        this.loop = loop;
        this.replies = replies;
    }

    @Override
    public void send(Request request) {
        if (answers.isEmpty()) {
            loop.execute(this::endOfTurn);
        }
        FrameCodec.append(batch, request);
        answers.add(new Reply(ReplyStatus.OK, request.id(), answerTo(request)));
    }

    private static ByteBuf answerTo(Request request) {
        return switch (request.op()) {
            case OPEN ->
                Unpooled.wrappedBuffer(OpenReply.newBuilder()
                        .addAllFeatures(Features.OURS)
                        .build()
                        .toByteArray());
            case GET_MARKS -> GranulePages.encode(new RoaringBitmap(), request.offset());
            case READ -> Unpooled.wrappedBuffer(new byte[request.length()]);
            default -> Unpooled.EMPTY_BUFFER;
        };
    }

    private void endOfTurn() {
        FrameCodec.appendChecksum(batch);
        batch.clear();
        List<Reply> all = List.copyOf(answers);
        answers.clear();
        all.forEach(replies::send);
    }

    @Override
    public void end(String reason) {}
}
