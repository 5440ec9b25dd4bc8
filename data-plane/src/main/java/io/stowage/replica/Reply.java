package io.stowage.replica;

import io.netty.buffer.ByteBuf;

/** The answer to the request with the same id. Whoever is handed it takes the payload. */
public record Reply(ReplyStatus status, int id, ByteBuf payload) implements Frame {
    public boolean ok() {
        return status == ReplyStatus.OK;
    }
}
