package io.stowage.agent.transport;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.stowage.loop.Loop;
import io.stowage.replica.Request;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** A target's side of {@link Reservation}s. It holds requests back, in order, until the replica has memory for them. */
final class ReservationGate {
    private final Loop loop;
    private final Consumer<Request> sender;
    private final IntConsumer asker;
    private final IntObjectMap<Integer> unreservedCosts = new IntObjectHashMap<>();
    private final Queue<Request> held = new ArrayDeque<>();
    private long allowanceBytes = Long.MAX_VALUE;
    private long unreservedBytes;
    private int unaskedBytes;
    private long grantedBytes;

    /**
     * Requests and reservations must reach the replica in the order of these calls.
     *
     * @param sender takes a request, and sends it
     * @param asker sends a reservation for that many bytes
     */
    ReservationGate(Loop loop, Consumer<Request> sender, IntConsumer asker) {
        this.loop = loop;
        this.sender = sender;
        this.asker = asker;
    }

    /** Until the replica names an allowance there is no limit, since one of version 0.1.0 takes no reservations. */
    void allow(long bytes) {
        allowanceBytes = bytes;
    }

    /** Takes the request. */
    void send(Request request) {
        int cost = Reservation.costOf(request);
        if (held.isEmpty() && (cost == 0 || unreservedBytes + cost <= allowanceBytes)) {
            if (cost > 0) {
                unreservedCosts.put(request.id(), Integer.valueOf(cost));
                unreservedBytes += cost;
            }
            sender.accept(request);
            return;
        }
        held.add(request);
        if (unaskedBytes == 0 && cost > 0) {
            loop.execute(this::ask);
        }
        unaskedBytes += cost;
        if (unaskedBytes >= ReplicationMethod.BATCH_BYTES) {
            ask();
        }
    }

    private void ask() {
        int bytes = unaskedBytes;
        unaskedBytes = 0;
        if (bytes > 0) {
            asker.accept(bytes);
        }
    }

    void granted(int bytes) {
        grantedBytes += bytes;
        while (!held.isEmpty() && Reservation.costOf(held.element()) <= grantedBytes) {
            grantedBytes -= Reservation.costOf(held.element());
            sender.accept(held.remove());
        }
    }

    void answered(int requestId) {
        Integer cost = unreservedCosts.remove(requestId);
        unreservedBytes -= cost == null ? 0 : cost;
    }

    void close() {
        unaskedBytes = 0;
        while (!held.isEmpty()) {
            held.remove().payload().release();
        }
    }
}
