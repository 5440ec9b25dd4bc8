package io.stowage.agent;

import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.stowage.loop.Loop;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Request;
import io.stowage.store.StoredReplica;
import java.util.Objects;

/** A replica's side of {@link Reservation}s. It lets one stream's requests through, in order, as memory allows. */
final class Intake {
    /** Well above what a front end lets a target have in flight. */
    private static final int REQUESTS_MAX = 16_384;

    /** What one peer's streams to one pool share, so that a frozen peer or a hung disk holds only its own part. */
    record Accounts(Budget.Account receiving, Budget.Account serving) {}

    /** The stream's way back to the target. */
    interface Target {
        void grant(int bytes);

        void queued();

        /** {@link #wantsMore} may have changed. */
        void resumed();
    }

    private record Held(int unreservedBytes, int receivingBytes, int servingBytes) {}

    private static final Held NOTHING = new Held(0, 0, 0);

    /** The weak map that it came from keeps it for as long as a stream does. */
    @SuppressWarnings("UnusedVariable")
    private final Accounts accounts;

    private final Port<Request> replica;
    private final Target target;
    private final StreamAccount receiving;
    private final StreamAccount serving;
    private final StepQueue steps;
    private final IntObjectMap<Held> byRequest = new IntObjectHashMap<>();
    private long askedBytes;
    private long grantedBytes;
    private long unreservedBytes;
    private int waitingPayloads;

    Intake(Loop loop, Accounts accounts, Port<Request> replica, Target target) {
        this.accounts = accounts;
        this.replica = replica;
        this.target = target;
        receiving = new StreamAccount(loop, accounts.receiving(), target::queued);
        serving = new StreamAccount(loop, accounts.serving(), target::queued);
        steps = new StepQueue(loop);
    }

    void reserve(int bytes) throws MalformedFrameException {
        if (receiving.waitCount() >= REQUESTS_MAX) {
            throw new MalformedFrameException("too many reservations wait");
        }
        askedBytes += bytes;
        receiving.take(bytes, () -> {
            grantedBytes += bytes;
            target.grant(bytes);
        });
        receiving.expectData(true);
    }

    /** Takes the request. */
    void receive(Request request) throws MalformedFrameException {
        int cost = Reservation.costOf(request);
        boolean reserved = cost > 0 && askedBytes > 0;
        if (steps.size() >= REQUESTS_MAX || byRequest.containsKey(request.id()) || (reserved && cost > grantedBytes)) {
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
        steps.add(serving, held.servingBytes, request.payload(), () -> replica.send(request));
    }

    /** A target of version 0.1.0 reserves nothing. Its stream is not read on until the payload has its memory. */
    private void awaitMemoryFor(int cost) {
        waitingPayloads++;
        steps.add(receiving, cost, Unpooled.EMPTY_BUFFER, () -> {
            waitingPayloads--;
            target.resumed();
        });
    }

    private static int replyCostOf(Request request) {
        return switch (request.op()) {
            case READ, INSPECT, DIGEST ->
                VolumeMemory.costOf(Math.min(request.length(), StoredReplica.TRANSFER_BYTES_MAX));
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

    /** After the replica's port has ended. What the disk still has counts until it answers, which may be never. */
    void close() {
        steps.close();
        receiving.stopWaiting();
        serving.stopWaiting();
        replica.afterDraining(() -> {
            receiving.giveBackAll();
            serving.giveBackAll();
        });
    }
}
