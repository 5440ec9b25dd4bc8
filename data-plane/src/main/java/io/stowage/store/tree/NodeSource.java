package io.stowage.store.tree;

import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where the nodes come from that are not in the cache. */
public interface NodeSource {
    /** Whether the pointer can be followed at all. */
    boolean isPossible(NodeRef ref, NodeKind kind);

    /**
     * Fills empty bytes, and answers after the call.
     *
     * @param bothCopies also look for a damaged second copy, and repair it
     * @param then takes null if the bytes are filled
     */
    void read(
            NodeRef ref,
            NodeKind kind,
            boolean bothCopies,
            NodeBytes bytes,
            Consumer<MirroredBlocks.@Nullable Missing> then);
}
