package io.stowage.sharing;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Op;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.scsi.ScsiTask;
import io.stowage.scsi.Sense;
import org.jspecify.annotations.Nullable;

/**
 * How SCSI commands and their answers fit the frames of replication. A command's CDB takes the place of the layer and the
 * offset, so that its payload is only its data. The length holds its session, its memory and whether it is ORDERED.
 */
public final class ForwardedFrames {
    /** The id of a reply that tells a new size, in eight bytes. */
    static final int SIZE_NOTICE = 0;

    static final int SESSIONS = 1 << 15;

    /** The most memory that one command takes: an unaligned WRITE AND VERIFY of the longest transfer. */
    public static final int COST_BYTES_MAX = 4 * (BlockDevice.TRANSFER_BYTES_MAX + BlockDevice.BLOCK_BYTES);

    private static final int ORDERED = 1 << 31;
    private static final int SESSION_SHIFT = 16;
    private static final int COST_BLOCKS = 0xFFFF;
    private static final int STATUS_BYTES = 32;

    /** What a SCSI_CONTROL asks for, by its ordinal in the layer. */
    enum Control {
        /** The payload is an InitiatorSession. */
        LOGIN,
        LOGOUT,
        /** The offset is the command's id. */
        ABORT,
        CLEAR_TASKS,
        RESET
    }

    private ForwardedFrames() {}

    /** Takes the data. */
    static Request command(int id, int session, ScsiTask task, ByteBuf data) {
        int costBlocks = Math.ceilDiv(task.memoryCost(data.readableBytes()), BlockDevice.BLOCK_BYTES);
        return new Request(
                task.onlyReads() && !task.ordered && !data.isReadable() ? Op.SCSI_READ : Op.SCSI_COMMAND,
                id,
                task.cdb.first(),
                task.cdb.second(),
                (task.ordered ? ORDERED : 0) | session << SESSION_SHIFT | costBlocks,
                data);
    }

    @SuppressWarnings("EnumOrdinal") // The order of the constants is part of the wire protocol.
    static Request control(int id, Control control, int session, int commandId, ByteBuf payload) {
        return new Request(Op.SCSI_CONTROL, id, control.ordinal(), commandId, session << SESSION_SHIFT, payload);
    }

    static Control controlOf(Request request) throws MalformedFrameException {
        if (request.layer() < 0 || request.layer() >= Control.values().length) {
            throw new MalformedFrameException("unknown control " + request.layer());
        }
        return Control.values()[(int) request.layer()];
    }

    static int sessionOf(Request request) {
        return (request.length() & ~ORDERED) >>> SESSION_SHIFT;
    }

    static boolean isOrdered(Request command) {
        return (command.length() & ORDERED) != 0;
    }

    /** The memory that the command takes on the target's node, as its forwarder states it. */
    public static int costOf(Request command) {
        return Math.min((command.length() & COST_BLOCKS) * BlockDevice.BLOCK_BYTES, COST_BYTES_MAX);
    }

    /** Borrows the payload. */
    public static JoinRequest parseJoin(Request request) throws MalformedFrameException {
        try {
            return JoinRequest.parseFrom(request.payload().nioBuffer());
        } catch (InvalidProtocolBufferException e) {
            throw new MalformedFrameException(String.valueOf(e.getMessage()));
        }
    }

    /** For code that only routes the request. Empty if it is malformed, in which case the stream will be ended. */
    public static String volumeIdOrEmpty(Request join) {
        try {
            return parseJoin(join).getVolumeId();
        } catch (MalformedFrameException _) {
            return "";
        }
    }

    /** Borrows the data. The usual answer is OK with only that: GOOD, and all that was sent or asked for was moved. */
    static Reply answer(int id, int sentBytes, int status, @Nullable Sense sense, ByteBuf dataIn, long transferBytes) {
        if (status == ScsiTask.GOOD && transferBytes == sentBytes + (long) dataIn.readableBytes()) {
            return new Reply(ReplyStatus.OK, id, dataIn.retainedSlice());
        }
        ByteBuf header = Unpooled.buffer(STATUS_BYTES)
                .writeShort(status)
                .writeShort(sense == null ? 0 : 1)
                .writeLong(transferBytes);
        if (sense != null) {
            header.writeInt(sense.key())
                    .writeInt(sense.code())
                    .writeLong(sense.information())
                    .writeInt(sense.cdbByte());
        }
        header.writeZero(STATUS_BYTES - header.writerIndex());
        return new Reply(ReplyStatus.SCSI_STATUS, id, Unpooled.wrappedBuffer(header, dataIn.retainedSlice()));
    }

    static boolean isAnswer(Reply reply) {
        return reply.ok()
                || (reply.status() == ReplyStatus.SCSI_STATUS && reply.payload().isReadable(STATUS_BYTES));
    }

    /** Ends the task as the reply says. Borrows its payload. */
    static void end(ScsiTask task, int sentBytes, Reply answer) {
        ByteBuf payload = answer.payload();
        if (answer.ok()) {
            task.endAs(ScsiTask.GOOD, null, payload, sentBytes + (long) payload.readableBytes());
            return;
        }
        ByteBuf header = payload.readSlice(STATUS_BYTES);
        int status = header.readShort();
        boolean hasSense = header.readShort() != 0;
        long transferBytes = header.readLong();
        Sense sense =
                hasSense ? new Sense(header.readInt(), header.readInt(), header.readLong(), header.readInt()) : null;
        task.endAs(status, sense, payload, transferBytes);
    }
}
