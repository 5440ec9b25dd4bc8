package io.stowage.store.open;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.UUID;

/** The scratch that a killed process has left, for a reader. */
public record LeftScratch(UUID bootId, MemorySegment memory) {
    public static final LeftScratch NONE = new LeftScratch(new UUID(0, 0), MemorySegment.NULL);

    /** Finds a pool's. */
    public interface Source {
        LeftScratch of(UUID poolId) throws IOException;
    }
}
