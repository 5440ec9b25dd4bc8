package io.stowage.volume.io;

import static io.stowage.block.BlockDevice.BLOCK_BYTES;

import io.stowage.block.BlockDevice.Outcome;
import io.stowage.loop.Invariant;
import io.stowage.volume.lock.RangeLocks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A front end's request. It outlives incarnations: if the volume opens again before the answer, it starts again. */
public abstract class ClientRequest {
    protected final RequestQueue queue;
    private @Nullable ClientRequest previous;
    private @Nullable ClientRequest next;
    private boolean listed;

    protected ClientRequest(RequestQueue queue) {
        this.queue = queue;
    }

    /** Makes one attempt. If the incarnation ends first, the attempt is dropped without any callback. */
    protected abstract void start(IoPath path);

    /** Answers without the replicas, and frees what the request holds. */
    protected abstract void abandon(Outcome outcome);

    static long blockStart(long offset) {
        return offset - offset % BLOCK_BYTES;
    }

    static long blockEnd(long offset) {
        return blockStart(offset + BLOCK_BYTES - 1);
    }

    /** One attempt at a request, which locks the blocks that it touches. */
    protected abstract class Attempt extends RangeLocks.Claim {
        protected final IoPath path;

        protected Attempt(IoPath path, long offset, int length, boolean exclusive) {
            super(blockStart(offset), blockEnd(offset + length), exclusive);
            this.path = path;
        }

        /** Waits for the lock, behind the reconciling of any blocks in which the replicas may still differ. */
        final void lock() {
            path.layout().reconcileAhead(start, end);
            path.locks().claim(this);
        }

        /** Call before answering the request. */
        protected final void finish() {
            queue.remove(ClientRequest.this);
            path.locks().release(this);
        }

        final int blockBytes() {
            return (int) (end - start);
        }
    }

    /**
     * Requests in the order of their arrival. They are linked through their own fields, so that nothing is allocated.
     */
    static final class Chain {
        private @Nullable ClientRequest first;
        private @Nullable ClientRequest last;

        void add(ClientRequest request) {
            Invariant.check(!request.listed, "a request is submitted once");
            request.listed = true;
            request.previous = last;
            if (last == null) {
                first = request;
            } else {
                last.next = request;
            }
            last = request;
        }

        void remove(ClientRequest request) {
            Invariant.check(request.listed, "a request is answered once");
            request.listed = false;
            if (request.previous == null) {
                first = request.next;
            } else {
                request.previous.next = request.next;
            }
            if (request.next == null) {
                last = request.previous;
            } else {
                request.next.previous = request.previous;
            }
            request.previous = null;
            request.next = null;
        }

        List<ClientRequest> toList() {
            List<ClientRequest> all = new ArrayList<>();
            for (ClientRequest request = first; request != null; request = request.next) {
                all.add(request);
            }
            return all;
        }
    }
}
