package io.stowage.operator.wire;

import com.google.common.collect.Maps;
import io.stowage.crds.ScsiReservations;
import io.stowage.crds.Sharer;

/** Converts what a shared volume has in its record between the resource's form and the wire's. */
public final class SharerRecords {
    private SharerRecords() {}

    public static io.stowage.protocol.v1.Sharer toWire(Sharer sharer) {
        return io.stowage.protocol.v1.Sharer.newBuilder()
                .setId(sharer.id())
                .setNode(sharer.node())
                .setReadOnly(sharer.readOnly())
                .setServedBootId(sharer.servedBootId())
                .setLostWrites(sharer.lostWrites())
                .setFailed(sharer.failed())
                .build();
    }

    /** The sharer with the fields that a target may set. */
    public static Sharer updated(Sharer sharer, io.stowage.protocol.v1.Sharer update) {
        return sharer.with()
                .servedBootId(update.getServedBootId())
                .lostWrites(update.getLostWrites())
                .failed(update.getFailed())
                .build();
    }

    static io.stowage.protocol.v1.ScsiReservations toWire(ScsiReservations reservations) {
        return io.stowage.protocol.v1.ScsiReservations.newBuilder()
                .setGeneration((int) reservations.generation())
                .setType(reservations.type())
                .setHolder(reservations.holder())
                .putAllKeys(Maps.transformValues(reservations.keys(), key -> Long.parseUnsignedLong(key, 16)))
                .setThroughPowerLoss(reservations.throughPowerLoss())
                .setReservingSession(reservations.reservingSession())
                .build();
    }

    public static ScsiReservations fromWire(io.stowage.protocol.v1.ScsiReservations wire) {
        return new ScsiReservations(
                Integer.toUnsignedLong(wire.getGeneration()),
                wire.getType(),
                wire.getHolder(),
                Maps.transformValues(wire.getKeysMap(), Long::toHexString),
                wire.getThroughPowerLoss(),
                wire.getReservingSession());
    }
}
