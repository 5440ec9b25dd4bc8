package io.stowage.simulator.initiator;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.scsi.Cdb;
import io.stowage.scsi.Nexus;
import io.stowage.scsi.ScsiTask;
import io.stowage.scsi.Sense;
import io.stowage.sharing.Forwarder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One iSCSI session's worth of SCSI, so that a consumer can use a shared volume as it uses any other. */
public final class ScsiInitiator implements BlockDevice {
    private static final int UNIT_ATTENTION = 6;
    private static final int MEDIUM_ERROR = 3;
    private static final int MISCOMPARE = 0xE;
    private static final int FUA = 0x08;

    /** How a command that may be refused has ended. */
    public enum Verdict {
        GOOD,
        MISCOMPARE,
        CONFLICT,
        UNREADABLE,
        REFUSED
    }

    /** Borrows the data. */
    public interface Answer {
        void on(Verdict verdict, ByteBuf data);
    }

    private final Executor loop;
    private final Forwarder unit;
    private final Set<ScsiTask> tasks = new LinkedHashSet<>();
    private final Nexus nexus;
    private boolean open = true;

    /** Call it on the loop. */
    public ScsiInitiator(Executor loop, Forwarder unit, String port) {
        this.loop = loop;
        this.unit = unit;
        nexus = unit.connect(port, this::abortAll);
    }

    private boolean abortAll() {
        List.copyOf(tasks).forEach(ScsiTask::abort);
        return !tasks.isEmpty();
    }

    public boolean readOnly() {
        return unit.assignment().getSharer().getReadOnly();
    }

    /** Ends the session, as the portal does when its connection closes. */
    public void logOut() {
        if (open) {
            open = false;
            unit.disconnect(nexus);
            abortAll();
        }
    }

    @Override
    public long sizeBytes() {
        return unit.sizeBytes();
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        send(
                blockCdb(0x88, 0, offset, length),
                Unpooled.EMPTY_BUFFER,
                (verdict, data) -> done.done(outcomeOf(verdict), verdict == Verdict.GOOD ? data.retain() : null));
    }

    @Override
    public void write(long offset, ByteBuf data, boolean durable, Done done) {
        send(blockCdb(0x8A, durable ? FUA : 0, offset, data.readableBytes()), data, to(done));
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        ByteBuf list = Unpooled.buffer()
                .writeShort(22)
                .writeShort(16)
                .writeInt(0)
                .writeLong(offset / SECTOR_BYTES)
                .writeInt(length / SECTOR_BYTES)
                .writeInt(0);
        send(cdb(bytes -> bytes.setByte(0, 0x42).setShort(7, list.readableBytes())), list, to(done));
    }

    @Override
    public void flush(Done done) {
        send(blockCdb(0x91, 0, 0, 0), Unpooled.EMPTY_BUFFER, to(done));
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        Cdb status = cdb(bytes ->
                bytes.setShort(0, 0x9E12).setLong(2, offset / SECTOR_BYTES).setInt(10, 24));
        send(status, Unpooled.EMPTY_BUFFER, (verdict, data) -> {
            int at = data.readerIndex();
            boolean good = verdict == Verdict.GOOD;
            done.done(
                    outcomeOf(verdict),
                    good && data.getByte(at + 20) == 0,
                    good ? data.getUnsignedInt(at + 16) * SECTOR_BYTES : 0);
        });
    }

    /** Takes the data: one sector to compare with, and then its replacement. */
    public void compareAndWrite(long offset, ByteBuf data, Answer answer) {
        send(blockCdb(0x89, FUA, offset, SECTOR_BYTES), data, answer);
    }

    /** REGISTER AND IGNORE EXISTING KEY. */
    public void register(long key, Answer answer) {
        send(
                cdb(bytes -> bytes.setShort(0, 0x5F06).setInt(5, 24)),
                Unpooled.buffer().writeLong(0).writeLong(key).writeLong(0),
                answer);
    }

    public void readKeys(Answer answer) {
        send(cdb(bytes -> bytes.setShort(0, 0x5E00).setShort(7, 4096)), Unpooled.EMPTY_BUFFER, answer);
    }

    private static Answer to(Done done) {
        return (verdict, _) -> done.done(outcomeOf(verdict));
    }

    public static Outcome outcomeOf(Verdict verdict) {
        return switch (verdict) {
            case GOOD -> Outcome.OK;
            case UNREADABLE -> Outcome.UNREADABLE;
            case MISCOMPARE, CONFLICT, REFUSED -> Outcome.DETACHED;
        };
    }

    private static Cdb blockCdb(int opcode, int flags, long offset, int length) {
        return cdb(bytes -> bytes.setByte(0, opcode)
                .setByte(1, flags)
                .setLong(2, offset / SECTOR_BYTES)
                .setInt(10, length / SECTOR_BYTES));
    }

    private static Cdb cdb(Consumer<ByteBuf> fill) {
        ByteBuf bytes = Unpooled.wrappedBuffer(new byte[2 * Long.BYTES]);
        fill.accept(bytes);
        return new Cdb(bytes.getLong(0), bytes.getLong(Long.BYTES));
    }

    /** Takes the data. A command that met a unit attention is sent again, as Linux does. */
    private void send(Cdb cdb, ByteBuf data, Answer answer) {
        if (!open) {
            data.release();
            loop.execute(() -> answer.on(Verdict.REFUSED, Unpooled.EMPTY_BUFFER));
            return;
        }
        ScsiTask task = new ScsiTask(nexus, cdb, 0, false) {
            @Override
            protected void ended(int status, @Nullable Sense sense, ByteBuf dataIn, long transferBytes) {
                tasks.remove(this);
                if (sense != null && sense.key() == UNIT_ATTENTION) {
                    loop.execute(() -> send(cdb, data, answer));
                    return;
                }
                data.release();
                ByteBuf kept = dataIn.retainedSlice();
                Verdict verdict = isAborted() ? Verdict.REFUSED : verdictOf(status, sense);
                loop.execute(() -> {
                    answer.on(verdict, kept);
                    kept.release();
                });
            }
        };
        tasks.add(task);
        unit.execute(task, data.retainedSlice());
    }

    private static Verdict verdictOf(int status, @Nullable Sense sense) {
        if (sense != null) {
            return sense.key() == MEDIUM_ERROR
                    ? Verdict.UNREADABLE
                    : sense.key() == MISCOMPARE ? Verdict.MISCOMPARE : Verdict.REFUSED;
        }
        return status == ScsiTask.GOOD
                ? Verdict.GOOD
                : status == ScsiTask.RESERVATION_CONFLICT ? Verdict.CONFLICT : Verdict.REFUSED;
    }
}
