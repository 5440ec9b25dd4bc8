package io.stowage.replica;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Makes a revert the only request of its stream in the store. A revert takes two steps there, and stores a label. A
 * change between the steps would be undone without a mark, and a label between them would be replaced by an older one.
 */
final class RevertBarrier {
    private final int requestsMax;
    private final long bytesMax;
    private final Queue<Request> held = new ArrayDeque<>();
    private long heldBytes;
    private boolean lastWasRevert;

    RevertBarrier(int requestsMax, long bytesMax) {
        this.requestsMax = requestsMax;
        this.bytesMax = bytesMax;
    }

    /** Whether a request that has just arrived may start. If so, the caller must start it. */
    boolean letsPass(Request request, int requestsInStore) {
        return held.isEmpty() && takesItsTurn(request, requestsInStore);
    }

    /** Takes the request. Returns false, and frees it, if too much is held already. */
    boolean hold(Request request) {
        if (held.size() >= requestsMax || heldBytes > bytesMax) {
            request.payload().release();
            return false;
        }
        held.add(request);
        heldBytes += request.payload().readableBytes();
        return true;
    }

    boolean holdsAny() {
        return !held.isEmpty();
    }

    /** Hands over the oldest held request, if it may start now. */
    @Nullable
    Request next(int requestsInStore) {
        Request first = held.peek();
        if (first == null || !takesItsTurn(first, requestsInStore)) {
            return null;
        }
        heldBytes -= first.payload().readableBytes();
        return held.remove();
    }

    void discardHeld() {
        held.forEach(request -> request.payload().release());
        held.clear();
        heldBytes = 0;
    }

    private boolean takesItsTurn(Request request, int requestsInStore) {
        boolean revert = request.op() == Op.REVERT;
        if (requestsInStore > 0 && (revert || lastWasRevert)) {
            return false;
        }
        lastWasRevert = revert;
        return true;
    }
}
