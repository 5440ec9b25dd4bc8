package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.stowage.store.format.Refusal;

/** Reads records of any kind. */
public final class Changes {
    private Changes() {}

    public static Change read(ByteBuf in) throws Refusal {
        try {
            int type = in.readUnsignedByte();
            if (type < NodeChange.COPY) {
                return CatalogChange.read(type, in);
            }
            return type < SpaceChange.TAKE ? NodeChange.read(type, in) : SpaceChange.read(type, in);
        } catch (IndexOutOfBoundsException _) {
            throw Refusal.damaged("a record of its log is cut short");
        }
    }
}
