package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;

import io.stowage.block.BlockDevice;
import io.stowage.protocol.v1.ScsiReservations;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides which initiator may run a command, and keeps the older kind of reservation (SPC-2, 5.5.1). */
final class Reservations {
    private static final int THIRD_PARTY_OR_EXTENT = 0x1F;

    final PersistentReservations persistent;
    private final @Nullable ReservationStore store;

    /** The session that holds a RESERVE, or empty. */
    private String holder = "";

    Reservations(List<Nexus> nexuses, @Nullable ReservationStore store) {
        this.store = store;
        persistent = new PersistentReservations(nexuses, store != null);
        if (store != null) {
            ScsiReservations saved = store.load();
            persistent.load(saved);
            holder = saved.getReservingSession();
        }
    }

    boolean stored() {
        return store != null;
    }

    boolean allow(Nexus nexus, Operation operation) {
        if (!holder.isEmpty()) {
            boolean holds = holder.equals(nexus.session);
            return switch (operation.kind) {
                case IDENTIFY -> true;
                case RESERVE -> holds || operation == Operation.RELEASE_6 || operation == Operation.RELEASE_10;
                default -> holds && !operation.concernsReservations();
            };
        }
        return switch (operation.kind) {
            case IDENTIFY, PROBE -> true;
            case RESERVE -> !persistent.hasRegistrations();
            case READ, DESCRIBE -> persistent.allowsRead(nexus.initiator);
            case WRITE, CONTROL -> persistent.allowsWrite(nexus.initiator);
        };
    }

    void reserve(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.flag(THIRD_PARTY_OR_EXTENT), Sense.INVALID_FIELD);
        holder = task.nexus.session;
        save(task);
    }

    void release(ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.flag(THIRD_PARTY_OR_EXTENT), Sense.INVALID_FIELD);
        holder = holder.equals(task.nexus.session) ? "" : holder;
        save(task);
    }

    /** PERSISTENT RESERVE OUT. */
    void change(Operation operation, ScsiTask task) throws CheckCondition {
        if (persistent.change(operation, task)) {
            save(task);
        } else {
            task.conflict();
        }
    }

    /** Ends the RESERVE if its session passes the test. */
    void releaseIf(Predicate<String> test) {
        if (!holder.isEmpty() && test.test(holder)) {
            holder = "";
            save(_ -> {});
        }
    }

    private void save(BlockDevice.Done done) {
        if (store == null) {
            done.done(BlockDevice.Outcome.OK);
        } else {
            store.save(persistent.toStore().setReservingSession(holder).build(), done);
        }
    }
}
