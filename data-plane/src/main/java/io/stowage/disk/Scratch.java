package io.stowage.disk;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** One pool's scratch memory. It survives a restart of the agent, but not of the node. */
public interface Scratch {
    /** What the last holder left; empty if there was none. */
    MemorySegment memory();

    /** Replaces the memory with zeros, all of which can be written without a fault. */
    void reset(long bytes) throws IOException;

    /** Lets go of the memory, and leaves it for the next holder. */
    void close();

    /** Lets go of the memory, and frees it. */
    void delete();
}
