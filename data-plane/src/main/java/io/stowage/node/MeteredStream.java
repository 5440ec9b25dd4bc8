package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.metrics.IoMeter.Kind;
import io.stowage.replica.BlockSurvey;
import io.stowage.replica.Op;
import io.stowage.replica.OpenRequests;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.store.StoredReplica;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Times the requests of one stream to a replica, for its {@link ReplicaMeter}. Messages pass through unchanged, and a
 * request allocates nothing here.
 */
final class MeteredStream implements Port<Request>, PoolQueue.Stream {
    /** Bounds the table. If a new request's slot is taken at this size, the old one is counted as answered. */
    private static final int SLOTS_MAX = 4096;

    /** An unanswered request. The slot is free while its op is null. */
    private static final class Slot {
        @Nullable
        Op op;

        int id;
        int bytes;
        long startNanos;
    }

    private final Loop loop;
    private final Function<String, @Nullable ReplicaMeter> meters;
    private final Port<Request> session;
    private final Port<Reply> replies;
    /** Targets number their requests in order, so an id's low bits find its slot. */
    private Slot[] slots = {new Slot()};

    private @Nullable ReplicaMeter meter;
    private boolean open;

    /** Shards are never asked for digests. A replica's bad blocks are counted before it is inspected. */
    private boolean ofShard;

    MeteredStream(
            Loop loop,
            Function<String, @Nullable ReplicaMeter> meters,
            Function<Port<Reply>, Port<Request>> host,
            Port<Reply> replies) {
        this.loop = loop;
        this.meters = meters;
        this.replies = replies;
        this.session = host.apply(new Port<>() {
            @Override
            public void send(Reply reply) {
                answered(reply);
                replies.send(reply);
            }

            @Override
            public void end(String reason) {
                setOpen(false);
                replies.end(reason);
            }
        });
    }

    @Override
    public void send(Request request) {
        if (request.op() == Op.OPEN && meter == null) {
            meter = meters.apply(OpenRequests.replicaIdOrEmpty(request));
            ofShard = OpenRequests.isOfShard(request);
        }
        while (slotOf(request.id()).op != null && slots.length < SLOTS_MAX) {
            grow();
        }
        Slot slot = slotOf(request.id());
        recordAndFree(slot);
        slot.op = request.op();
        slot.id = request.id();
        slot.bytes = Math.max(0, request.length());
        slot.startNanos = loop.nanoTime();
        session.send(request);
    }

    @Override
    public void end(String reason) {
        setOpen(false);
        session.end(reason);
    }

    @Override
    public void afterDraining(Runnable drained) {
        session.afterDraining(drained);
    }

    @Override
    public void notifyIfQueuedBehind(long startNanos) {
        boolean waits = false;
        for (Slot slot : slots) {
            if (slot.op != null && slot.startNanos - startNanos < 0) {
                return;
            }
            waits |= slot.op != null;
        }
        if (waits) {
            replies.queued();
        }
    }

    private void answered(Reply reply) {
        if (meter != null && reply.status() == ReplyStatus.CORRUPT) {
            meter.countChecksumErrors(1);
        }
        Slot slot = slotOf(reply.id());
        if (meter == null || slot.id != reply.id()) {
            return;
        }
        if (!reply.ok()) {
            slot.bytes = 0;
        } else if (slot.op == Op.OPEN) {
            setOpen(true);
        } else if (slot.op == Op.DIGEST || (slot.op == Op.INSPECT && ofShard)) {
            meter.countChecksumErrors(BlockSurvey.countBad(reply.payload(), slot.bytes / StoredReplica.BLOCK_BYTES));
        }
        recordAndFree(slot);
    }

    private void recordAndFree(Slot slot) {
        if (slot.op == null) {
            return;
        }
        Kind kind = switch (slot.op) {
            case READ, INSPECT, DIGEST -> Kind.READ;
            case WRITE, WRITE_DURABLE -> Kind.WRITE;
            case FLUSH -> Kind.FLUSH;
            case UNMAP -> Kind.UNMAP;
            default -> null;
        };
        slot.op = null;
        if (kind != null && meter != null) {
            meter.answered(this, kind, slot.bytes, slot.startNanos, loop.nanoTime());
        }
    }

    private void setOpen(boolean isOpen) {
        if (meter != null && isOpen != open) {
            open = isOpen;
            if (isOpen) {
                meter.streamOpened(this);
            } else {
                meter.streamEnded(this);
            }
        }
    }

    private Slot slotOf(int id) {
        return slots[id & (slots.length - 1)];
    }

    /** Doubles the table. The next bit of a slot's id decides whether it stays or moves to the upper half. */
    private void grow() {
        Slot[] before = slots;
        slots = new Slot[2 * before.length];
        for (int at = 0; at < before.length; at++) {
            int place = at + (before[at].id & before.length);
            slots[place] = before[at];
            slots[place ^ before.length] = new Slot();
        }
    }
}
