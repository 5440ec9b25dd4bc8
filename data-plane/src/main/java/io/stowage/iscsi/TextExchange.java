package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Text requests within a session (RFC 7143, 11.10), chiefly SendTargets. Either side's text may span PDUs. */
final class TextExchange {
    private static final int CONTINUATION_TAG = 1;

    private final Portal portal;
    private final Parameters agreed;
    private final @Nullable String targetName;
    private TextPairs request = new TextPairs();
    private ByteBuf unsent = Unpooled.EMPTY_BUFFER;

    /** @param targetName null in a discovery session */
    TextExchange(Portal portal, Parameters agreed, @Nullable String targetName) {
        this.portal = portal;
        this.agreed = agreed;
        this.targetName = targetName;
    }

    void handle(Replies replies, Header header, ByteBuf data) throws ProtocolViolation {
        if (header.get(Header.TRANSFER_TAG) == Header.NO_TAG) {
            request = new TextPairs();
            unsent = Unpooled.EMPTY_BUFFER;
        }
        request.append(data);
        if (!unsent.isReadable() && !header.has(Header.CONTINUE)) {
            unsent = Unpooled.wrappedBuffer(answer(request.takePairs()));
        }
        ByteBuf part = unsent.readSlice(Math.min(unsent.readableBytes(), agreed.sendSegmentBytes()));
        boolean last = header.has(Header.FINAL) && !unsent.isReadable();
        int flags = last ? Header.FINAL : unsent.isReadable() ? Header.CONTINUE : 0;
        replies.beginStatus(Opcode.TEXT_RESPONSE, flags, header.taskTag())
                .set(Header.TRANSFER_TAG, last ? Header.NO_TAG : CONTINUATION_TAG);
        replies.writer.send(part);
    }

    private byte[] answer(Map<String, String> keys) throws ProtocolViolation {
        TextPairs reply = new TextPairs();
        for (Map.Entry<String, String> offer : keys.entrySet()) {
            switch (offer.getKey()) {
                case "SendTargets" -> {
                    for (String name : targets(offer.getValue())) {
                        reply.add("TargetName", name);
                        reply.add("TargetAddress", portal.address() + "," + Portal.GROUP_TAG);
                    }
                }
                case Parameters.SEGMENT_KEY, "InitiatorAlias" -> agreed.answer(offer.getKey(), offer.getValue());
                default -> reply.add(offer.getKey(), Parameters.REJECT);
            }
        }
        return reply.takeBytes();
    }

    private Collection<String> targets(String wanted) {
        if (targetName != null) {
            return wanted.isEmpty() || wanted.equals(targetName) ? List.of(targetName) : List.of();
        }
        return wanted.equals("All")
                ? portal.targetNames()
                : portal.targetNames().contains(wanted) ? List.of(wanted) : List.of();
    }
}
