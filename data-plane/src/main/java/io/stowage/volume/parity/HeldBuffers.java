package io.stowage.volume.parity;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Scope;
import java.util.ArrayList;
import java.util.List;

/** The buffers of one piece of work. They are released when it ends, or with its incarnation. */
final class HeldBuffers {
    private final Scope scope;
    private final List<ByteBuf> buffers = new ArrayList<>();
    private final Runnable cleanup = this::releaseAll;

    HeldBuffers(Scope scope) {
        this.scope = scope;
    }

    /** Keeps a borrowed buffer. */
    ByteBuf hold(ByteBuf buffer) {
        if (buffers.isEmpty()) {
            scope.addCleanup(cleanup);
        }
        buffers.add(buffer.retain());
        return buffer;
    }

    /** It may hold others afterwards. */
    void release() {
        scope.removeCleanup(cleanup);
        releaseAll();
    }

    private void releaseAll() {
        buffers.forEach(ByteBuf::release);
        buffers.clear();
    }
}
