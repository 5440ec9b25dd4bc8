package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;

/** A record. Its first byte is its type. */
public interface Change {
    void write(ByteBuf out);
}
