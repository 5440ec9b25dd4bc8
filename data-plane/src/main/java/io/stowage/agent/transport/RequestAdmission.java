package io.stowage.agent.transport;

import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.stowage.loop.Loop;
import io.stowage.memory.VolumeMemory;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Port;
import io.stowage.replica.Request;
import io.stowage.sharing.ForwardedFrames;
import io.stowage.store.StoredReplica;
import java.util.Objects;
import java.util.function.LongSupplier;

/** A replica's side of {@link Reservation}s. It lets one stream's requests through, in order, as memory allows. */
final class RequestAdmission {
    /** Well above what a front end lets a target have in flight. */
    private static final int REQUESTS_MAX = 16_384;

    /** The stream's way back to the target. */
    interface Sender {
        void grant(int bytes);

        /** See {@link Port#queued}. */
        void queued();

        /** {@link #wantsMore} may have become true. */
        void resumeReading();
    }

    /** What one request holds: a part of the allowance or of the receiving budget, and memory for its reply. */
    private record Held(int unreservedBytes, int receivingBytes, int servingBytes) {}

    private static final Held NOTHING = new Held(0, 0, 0);

    /** Keeps the pair in the weak map of {@link PeerAccounts}, so that the peer's other streams share it. */
    @SuppressWarnings("UnusedVariable")
    private final Port<Request> replica;

    private final Sender sender;
    private final StreamAccount receiving;
    private final StreamAccount serving;
    private final MemoryQueue steps;

    /** Forwarded reads have their own queue: a write behind one would hold the very memory that the read waits for. */
    private final MemoryQueue forwardedReads;

    private final IntObjectMap<Held> byRequest = new IntObjectHashMap<>();
    /** Reserved, or waiting to be, for requests that have not arrived. */
    private long askedBytes;

    /** The part of {@link #askedBytes} that is reserved. */
    private long grantedBytes;

    /** The part of the allowance that is in use. */
    private long unreservedBytes;

    private int waitingPayloads;

    RequestAdmission(Loop loop, PeerAccounts.Pair accounts, Port<Request> replica, Sender sender) {
        this.replica = replica;
        this.sender = sender;
        receiving = new StreamAccount(loop, accounts.receiving(), sender::queued);
        serving = new StreamAccount(loop, accounts.serving(), sender::queued);
        steps = new MemoryQueue(loop);
        forwardedReads = new MemoryQueue(loop);
    }

    void reserve(int bytes) throws MalformedFrameException {
        if (receiving.waitCount() >= REQUESTS_MAX) {
            throw new MalformedFrameException("too many reservations wait");
        }
        askedBytes += bytes;
        receiving.take(bytes, () -> {
            grantedBytes += bytes;
            sender.grant(bytes);
        });
        receiving.expectData(true);
    }

    /** Takes the request. Its payload is paid for by a reservation, else by the allowance, else by waiting. */
    void receive(Request request) throws MalformedFrameException {
        int cost = Reservation.costOf(request);
        boolean reserved = cost > 0 && askedBytes > 0;
        if (steps.size() + forwardedReads.size() >= REQUESTS_MAX
                || byRequest.containsKey(request.id())
                || (reserved && cost > grantedBytes)) {
            request.payload().release();
            throw new MalformedFrameException("too much is in flight, or an id is in use");
        }
        boolean allowed = !reserved && unreservedBytes + cost <= Reservation.ALLOWANCE_BYTES;
        if (reserved) {
            askedBytes -= cost;
            grantedBytes -= cost;
            receiving.expectData(askedBytes > 0);
        } else if (allowed) {
            unreservedBytes += cost;
        } else {
            awaitMemoryFor(cost);
        }
        Held held = new Held(allowed ? cost : 0, allowed ? 0 : cost, replyCostOf(request));
        byRequest.put(request.id(), held);
        (request.op() == Op.SCSI_READ ? forwardedReads : steps)
                .add(serving, held.servingBytes, request.payload(), () -> replica.send(request));
    }

    /** A target of version 0.1.0 reserves nothing. Reading from its stream pauses until the payload is paid for. */
    private void awaitMemoryFor(int cost) {
        waitingPayloads++;
        steps.add(receiving, cost, Unpooled.EMPTY_BUFFER, () -> {
            waitingPayloads--;
            sender.resumeReading();
        });
    }

    private static int replyCostOf(Request request) {
        return switch (request.op()) {
            case READ, INSPECT, DIGEST ->
                VolumeMemory.costOf(Math.min(request.length(), StoredReplica.TRANSFER_BYTES_MAX));
            case SCSI_READ -> ForwardedFrames.costOf(request);
            default -> 0;
        };
    }

    boolean wantsMore() {
        return waitingPayloads == 0;
    }

    /** Returns the memory that the reply holds until it has been {@link #sent}. */
    int answered(int requestId) {
        Held held = Objects.requireNonNullElse(byRequest.remove(requestId), NOTHING);
        unreservedBytes -= held.unreservedBytes;
        receiving.giveBack(held.receivingBytes);
        return held.servingBytes;
    }

    void sent(long bytes) {
        serving.giveBack(bytes);
    }

    /**
     * Call this after the replica's port has ended. Requests that are still at the disk keep their memory until it
     * answers, which a hung disk may never do, and replies keep theirs until they are {@link #sent}.
     */
    void close(LongSupplier heldForUnsent) {
        steps.close();
        forwardedReads.close();
        receiving.stopWaiting();
        serving.stopWaiting();
        replica.afterDraining(() -> {
            receiving.giveBackAllBut(0);
            serving.giveBackAllBut(heldForUnsent.getAsLong());
        });
    }
}
