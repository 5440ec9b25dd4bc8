package io.stowage.volume.snapshot;

import java.util.function.Consumer;

/**
 * Freezes the filesystem that this node has mounted on a volume. Any loop may call, and answers come on any thread. An
 * answer is the problem, or empty if there was none. It may never come.
 */
public interface FreezePort {
    /** For a node on which nothing can freeze. */
    FreezePort NONE = (_, frozen) -> {
        frozen.accept("no CSI node plugin is connected to the agent");
        return thawed -> thawed.accept("");
    };

    /** Ends one freeze, answered or not. Call it once. */
    interface Thaw {
        /** The answer says why the filesystem did not stay frozen until now. */
        void thaw(Consumer<String> thawed);
    }

    Thaw freeze(String volumeName, Consumer<String> frozen);
}
