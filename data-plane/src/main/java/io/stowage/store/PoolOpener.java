package io.stowage.store;

import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens pools without blocking the data loop. A blank disk becomes a new pool. */
public interface PoolOpener {
    /** Calls one of the two, on the data loop. A refusal is a sentence for the user that names what was found. */
    void open(Request request, Consumer<Pool> opened, Consumer<String> refused);

    /**
     * What to open.
     *
     * @param fileSizeBytes the size to create a new pool's file with; zero when the path must exist
     * @param expectedId the pool that was at this path before. If the path holds another, or nothing, the node's other
     *     disks are searched for it first. Its missing file is never made anew
     * @param wipe format over foreign content; a Stowage pool is never wiped
     */
    record Request(
            String path, long fileSizeBytes, @Nullable UUID expectedId, boolean wipe) {}
}
