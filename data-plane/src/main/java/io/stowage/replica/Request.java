package io.stowage.replica;

import io.netty.buffer.ByteBuf;
import io.stowage.store.CarriedChecksums;
import org.jspecify.annotations.Nullable;

/**
 * One request on a replication stream. Whoever is handed it takes the payload.
 *
 * @param layer a snapshot's serial, or {@link #HEAD}
 * @param checksums of each block of a write, if the target has made them
 */
public record Request(
        Op op,
        int id,
        long layer,
        long offset,
        int length,
        ByteBuf payload,
        @Nullable CarriedChecksums checksums) implements Frame {
    /** The layer with the volume's present content. */
    public static final long HEAD = 0;

    public Request(Op op, int id, long layer, long offset, int length, ByteBuf payload) {
        this(op, id, layer, offset, length, payload, null);
    }

    public Request withPayload(ByteBuf other) {
        return new Request(op, id, layer, offset, length, other, checksums);
    }
}
