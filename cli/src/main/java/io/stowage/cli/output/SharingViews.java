package io.stowage.cli.output;

import io.stowage.admin.text.Table;
import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.ScsiReservations;
import io.stowage.crds.Sharer;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.VolumeRecord;
import java.util.List;
import java.util.Optional;

/** What {@code volume get} adds for a volume that several nodes use. */
final class SharingViews {
    private SharingViews() {}

    static String of(BlockVolume volume) {
        return sharers(volume) + reservations(volume) + nfs(volume);
    }

    private static String sharers(BlockVolume volume) {
        if (volume.getSpec().attachments().isEmpty()) {
            return volume.getSpec().shared() ? "\nShared, and attached to no node\n" : "";
        }
        String target = volume.status().attachment().map(Attachment::node).orElse("");
        Table table = new Table("ATTACHED-TO", "ACCESS", "ROLE", "STATE");
        for (SharerRequest request : volume.getSpec().attachments()) {
            String node = request.node();
            boolean failed = volume.requestedSharer(node).filter(Sharer::failed).isPresent();
            table.row(
                    node,
                    request.readOnly() ? "read-only" : "read-write",
                    node.equals(target) ? "target" : "forwarder",
                    failed ? "Failed" : volume.servingOn(node) ? "Serving" : "Waiting");
        }
        return "\n" + table;
    }

    private static String reservations(BlockVolume volume) {
        ScsiReservations reservations = Optional.ofNullable(volume.status().record())
                .map(VolumeRecord::reservations)
                .orElse(null);
        if (reservations == null
                || (reservations.keys().isEmpty()
                        && reservations.reservingSession().isEmpty())) {
            return "";
        }
        Table table = new Table("INITIATOR", "KEY", "RESERVATION");
        reservations
                .keys()
                .forEach((initiator, key) -> table.row(
                        initiator,
                        "0x" + key,
                        initiator.equals(reservations.holder()) ? "type " + reservations.type() : Table.NONE));
        if (!reservations.reservingSession().isEmpty()) {
            table.row(reservations.reservingSession(), Table.NONE, "RESERVE");
        }
        return "\n" + table;
    }

    private static String nfs(BlockVolume volume) {
        NfsStatus nfs = volume.status().nfs();
        List<String> clients = volume.getSpec().nfsClients();
        if (clients.isEmpty()) {
            return "";
        }
        String server = nfs == null
                ? "none yet"
                : nfs.pod() + " at " + nfs.address() + ", " + (nfs.ready() ? "ready" : "not ready: " + nfs.message());
        return "\nNFS server: " + server + "\nNFS clients: " + String.join(", ", clients) + "\n";
    }
}
