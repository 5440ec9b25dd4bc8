package io.stowage.store.format;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;

/** A superblock of either format. It is one sector, so a power cut leaves it old or new. */
public interface Root {
    int BYTES = 512;

    /** The session of a pool that was closed cleanly. */
    long CLOSED = 0;

    UUID poolId();

    long poolBytes();

    /** Of two superblocks, the one with the higher sequence counts. */
    long sequence();

    /** Ties the open pool to its scratch. */
    long session();

    int version();

    /** Writes what comes between the pool's id and the features. */
    void writeFields(ByteBuf out);

    /** What an agent must have to open the pool. */
    List<String> neededFeatures();
}
