package io.stowage.scsi;

import static io.stowage.scsi.CheckCondition.refuseIf;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.protocol.v1.ScsiReservations;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * PERSISTENT RESERVE IN and OUT (SPC-4, 5.12). They outlast sessions and resets. Only a shared volume stores them, so any other refuses APTPL.
 */
final class PersistentReservations {
    private static final int REGISTRATIONS_MAX = 64;
    private static final int PARAMETER_BYTES = 24;
    private static final int OTHER_PORTS = 0x08;
    private static final int THROUGH_POWER_LOSS = 0x01;

    private static final int NONE = 0;
    private static final int WRITE_EXCLUSIVE = 1;
    private static final int EXCLUSIVE = 3;
    private static final int WRITE_EXCLUSIVE_REGISTRANTS = 5;
    private static final int EXCLUSIVE_REGISTRANTS = 6;
    private static final int WRITE_EXCLUSIVE_ALL = 7;
    private static final int EXCLUSIVE_ALL = 8;

    private final List<Nexus> nexuses;
    private final boolean stored;

    /** By initiator. */
    private final Map<String, Long> keys = new LinkedHashMap<>();

    private int generation;
    private int type = NONE;
    private String holder = "";
    private boolean throughPowerLoss;

    PersistentReservations(List<Nexus> nexuses, boolean stored) {
        this.nexuses = nexuses;
        this.stored = stored;
    }

    void load(ScsiReservations saved) {
        keys.putAll(saved.getKeysMap());
        generation = saved.getGeneration();
        type = saved.getType();
        holder = saved.getHolder();
        throughPowerLoss = saved.getThroughPowerLoss();
    }

    ScsiReservations.Builder toStore() {
        return ScsiReservations.newBuilder()
                .putAllKeys(keys)
                .setGeneration(generation)
                .setType(type)
                .setHolder(type == NONE ? "" : holder)
                .setThroughPowerLoss(throughPowerLoss);
    }

    boolean hasRegistrations() {
        return !keys.isEmpty();
    }

    boolean allowsRead(String port) {
        return !(type == EXCLUSIVE || type == EXCLUSIVE_REGISTRANTS || type == EXCLUSIVE_ALL) || allowsWrite(port);
    }

    boolean allowsWrite(String port) {
        return type == NONE || (admitsRegistrants() ? keys.containsKey(port) : holder.equals(port));
    }

    private boolean admitsRegistrants() {
        return type >= WRITE_EXCLUSIVE_REGISTRANTS;
    }

    private boolean heldByAll() {
        return type >= WRITE_EXCLUSIVE_ALL;
    }

    private boolean holds(String port) {
        return type != NONE && (heldByAll() ? keys.containsKey(port) : holder.equals(port));
    }

    private long keyOf(String port) {
        return keys.getOrDefault(port, 0L);
    }

    void report(Operation operation, ScsiTask task) {
        ByteBuf data = Unpooled.buffer();
        if (operation == Operation.REPORT_CAPABILITIES) {
            // Whether APTPL is offered and is on, and a valid mask of all six types.
            data.writeShort(8)
                    .writeByte(stored ? 1 : 0)
                    .writeByte(throughPowerLoss ? 0x81 : 0x80)
                    .writeShort(0xEA01)
                    .writeShort(0);
        } else {
            data.writeInt(generation).writeInt(0);
            if (operation == Operation.READ_KEYS) {
                keys.values().forEach(data::writeLong);
            } else if (operation == Operation.READ_FULL_STATUS) {
                keys.keySet().forEach(port -> describe(port, data));
            } else if (type != NONE) {
                data.writeLong(heldByAll() ? 0 : keyOf(holder))
                        .writeInt(0)
                        .writeShort(type)
                        .writeShort(0);
            }
            data.setInt(4, data.writerIndex() - 8);
        }
        task.report(data, task.cdb.field(7, 2));
    }

    private void describe(String port, ByteBuf data) {
        byte[] name = Nexus.portOf(port).getBytes(UTF_8);
        byte[] padded = Arrays.copyOf(name, Math.max(20, (name.length + 4) & ~3));
        data.writeLong(keyOf(port))
                .writeInt(0)
                .writeShort(holds(port) ? 0x0100 | type : 0)
                .writeInt(0)
                .writeShort(1)
                .writeInt(4 + padded.length)
                .writeShort(0x4500) // An iSCSI initiator port's transport id.
                .writeShort(padded.length)
                .writeBytes(padded);
    }

    /** False for a conflict. The caller ends the task. */
    boolean change(Operation operation, ScsiTask task) throws CheckCondition {
        refuseIf(task.cdb.field(5, 4) != PARAMETER_BYTES, Sense.PARAMETER_LENGTH);
        ByteBuf list = task.parameterList(PARAMETER_BYTES);
        String port = task.nexus.initiator;
        long actionKey = list.getLong(8);
        boolean registers = operation == Operation.REGISTER || operation == Operation.REGISTER_IGNORING_KEY;
        refuseIf(
                (list.getByte(20) & (OTHER_PORTS | (registers && !stored ? THROUGH_POWER_LOSS : 0))) != 0,
                Sense.INVALID_PARAMETER);
        boolean entitled = operation == Operation.REGISTER_IGNORING_KEY
                || (list.getLong(0) == keyOf(port) && (registers || keys.containsKey(port)));
        boolean granted = entitled
                && switch (operation) {
                    case RESERVE -> reserve(port, typeIn(task.cdb));
                    case RELEASE -> release(port, task.cdb.u8(2));
                    case CLEAR -> clear(port);
                    case PREEMPT -> preempt(port, actionKey, task.cdb, false);
                    case PREEMPT_AND_ABORT -> preempt(port, actionKey, task.cdb, true);
                    default -> register(port, actionKey);
                };
        if (granted && registers) {
            throughPowerLoss = (list.getByte(20) & THROUGH_POWER_LOSS) != 0;
        }
        return granted;
    }

    private static int typeIn(Cdb cdb) throws CheckCondition {
        int type = cdb.u8(2);
        boolean shared = type >= WRITE_EXCLUSIVE_REGISTRANTS && type <= EXCLUSIVE_ALL;
        refuseIf(type != WRITE_EXCLUSIVE && type != EXCLUSIVE && !shared, Sense.INVALID_FIELD);
        return type;
    }

    private boolean register(String port, long key) throws CheckCondition {
        if (key != 0) {
            refuseIf(keys.size() == REGISTRATIONS_MAX && !keys.containsKey(port), Sense.TOO_MANY_REGISTRATIONS);
            keys.put(port, key);
        } else {
            if (holds(port) && (!heldByAll() || keys.size() == 1)) {
                endReservation(port);
            }
            keys.remove(port);
        }
        generation++;
        return true;
    }

    private boolean reserve(String port, int wanted) {
        if (type == NONE) {
            type = wanted;
            holder = port;
        }
        return holds(port) && type == wanted;
    }

    private boolean release(String port, int stated) throws CheckCondition {
        if (holds(port)) {
            refuseIf(stated != type, Sense.INVALID_RELEASE);
            endReservation(port);
        }
        return true;
    }

    private void endReservation(String port) {
        if (admitsRegistrants()) {
            raiseAttention(keys.keySet(), port, Sense.RESERVATIONS_RELEASED);
        }
        type = NONE;
    }

    private boolean clear(String port) {
        raiseAttention(keys.keySet(), port, Sense.RESERVATIONS_PREEMPTED);
        keys.clear();
        type = NONE;
        generation++;
        return true;
    }

    private boolean preempt(String port, long victimKey, Cdb cdb, boolean abort) throws CheckCondition {
        refuseIf(victimKey == 0 && !heldByAll(), Sense.INVALID_PARAMETER);
        boolean takesOver = type != NONE && victimKey == (heldByAll() ? 0 : keyOf(holder));
        if (!takesOver && !keys.containsValue(victimKey)) {
            return false;
        }
        int newType = takesOver ? typeIn(cdb) : type;
        Predicate<String> loses = other -> victimKey == 0 || keyOf(other) == victimKey;
        List<String> victims = keys.keySet().stream()
                .filter(other -> loses.test(other) && !(takesOver && other.equals(port)))
                .toList();
        victims.forEach(keys::remove);
        raiseAttention(victims, port, Sense.REGISTRATIONS_PREEMPTED);
        if (abort) {
            others(victims, port).forEach(nexus -> nexus.tasks.abortAll());
        }
        if (newType != type) {
            raiseAttention(keys.keySet(), port, Sense.RESERVATIONS_RELEASED);
        }
        type = keys.isEmpty() ? NONE : newType;
        holder = takesOver ? port : holder;
        generation++;
        return true;
    }

    private void raiseAttention(Collection<String> ports, String except, Sense attention) {
        others(ports, except).forEach(nexus -> nexus.raise(attention));
    }

    private List<Nexus> others(Collection<String> ports, String except) {
        return nexuses.stream()
                .filter(nexus -> ports.contains(nexus.initiator) && !nexus.initiator.equals(except))
                .toList();
    }
}
