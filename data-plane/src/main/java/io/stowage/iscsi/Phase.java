package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.EmptyByteBuf;
import org.jspecify.annotations.Nullable;

/** What a connection does with its PDUs: a login, and then a session. */
interface Phase {
    /** A destination for data that is checked against its digest, and not kept. */
    ByteBuf DISCARD = new EmptyByteBuf(ByteBufAllocator.DEFAULT);

    /** The buffer to append this PDU's data to. The caller takes ownership. Null lets the caller choose. */
    default @Nullable ByteBuf destinationFor(Header header) throws ProtocolViolation {
        return null;
    }

    /** Borrows both. The data is the whole destination, if one was given. */
    void handle(Header header, ByteBuf data) throws ProtocolViolation;

    default void closed() {}
}
