package io.stowage.replica;

import io.netty.buffer.ByteBuf;

/** A message of a replication stream. Whoever is handed it takes the payload. */
public sealed interface Frame permits Request, Reply {
    ByteBuf payload();
}
