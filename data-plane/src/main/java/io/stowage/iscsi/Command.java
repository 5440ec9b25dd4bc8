package io.stowage.iscsi;

import static io.stowage.iscsi.ProtocolViolation.rejectIf;
import static io.stowage.loop.Invariant.check;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.AlignedBuffers;
import io.stowage.block.BlockDevice;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.scsi.Cdb;
import io.stowage.scsi.Nexus;
import io.stowage.scsi.ScsiTask;
import io.stowage.scsi.ScsiUnit;
import io.stowage.scsi.Sense;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A SCSI command on the wire: waits for memory, collects its data, runs, and is answered (RFC 7143, 11.3 to 11.8). */
final class Command extends ScsiTask {
    private static final int READS = 0x40;
    private static final int WRITES = 0x20;
    private static final int ATTRIBUTE = 0x07;
    private static final int ORDERED = 2;
    private static final int OVERFLOW = 0x04;
    private static final int UNDERFLOW = 0x02;
    private static final int WITH_STATUS = 0x01;
    /** The longest parameter list of a command that needs no medium. */
    private static final int PARAMETER_BYTES_MAX = 0xFFFF;

    /**
     * What all commands of a session share.
     *
     * @param answered gets a command's task tag just before its answer, which frees its place in the window
     */
    record Context(
            ScsiUnit unit,
            Nexus nexus,
            VolumeMemory.Accounts memory,
            Parameters agreed,
            Replies replies,
            IntConsumer answered) {}

    private final Context context;
    private final Replies replies;
    private final int tag;
    private final long lun;
    private final long expectedBytes;
    private final boolean reads;
    private final int collectBytes;
    private final int costBytes;
    private final Budget.Account account;

    private ByteBuf collected = Unpooled.EMPTY_BUFFER;
    private Budget.Ticket ticket = Budget.Ticket.NONE;
    private boolean charged;
    private boolean running;
    private boolean dataLost;
    private int transferTag = Header.NO_TAG;
    private int burstEnd;
    private int nextDataOutSn;
    /** Counts R2Ts, or Data-In PDUs. */
    private int sentSn;

    Command(Context context, Header header) {
        super(
                context.nexus(),
                new Cdb(header.getLong(Header.CDB), header.getLong(Header.CDB + Long.BYTES)),
                header.getLong(Header.LUN),
                (header.flags() & ATTRIBUTE) == ORDERED);
        this.context = context;
        replies = context.replies();
        tag = header.taskTag();
        lun = header.getLong(Header.LUN);
        expectedBytes = Integer.toUnsignedLong(header.get(Header.EXPECTED_LENGTH));
        reads = header.has(READS) && !header.has(WRITES);
        int collectBytesMax = usesMedium() ? Integer.MAX_VALUE : Math.max(PARAMETER_BYTES_MAX, header.dataBytes());
        collectBytes = Math.min(bytesToCollect(header), collectBytesMax);
        costBytes = memoryCost(collectBytes);
        account = !usesMedium()
                ? context.memory().control()
                : mayNeedSpace() ? context.memory().writes() : context.memory().others();
    }

    /** The data to receive. It is capped at the longest transfer, since no valid command needs more. */
    static int bytesToCollect(Header header) {
        long expected = Integer.toUnsignedLong(header.get(Header.EXPECTED_LENGTH));
        return header.has(WRITES) ? (int) Math.min(expected, BlockDevice.TRANSFER_BYTES_MAX) : 0;
    }

    /**
     * Where the data in the command's own PDU goes. Waiting for memory here would stop the socket, and with it pings
     * and aborts. So without memory the data is dropped, and an R2T asks for it again once there is some.
     */
    ByteBuf destinationForImmediateData() {
        charged = account.tryTake(costBytes);
        if (!charged) {
            return Phase.DISCARD;
        }
        collected = AlignedBuffers.allocate(collectBytes).clear();
        return collected.retain();
    }

    void start() {
        if (charged || (!usesMedium() && collectBytes == 0)) {
            collect();
        } else if (account.tryTake(costBytes)) {
            admitted();
        } else {
            ticket = account.take(costBytes, this::admitted);
        }
    }

    private void admitted() {
        charged = true;
        if (isAborted()) {
            free();
        } else {
            collect();
        }
    }

    private void collect() {
        int have = collected.readableBytes();
        if (have >= collectBytes) {
            check(!running, "a command runs once");
            check(charged || !usesMedium(), "a command reaches the volume only with its memory");
            running = true;
            context.unit().execute(this, collected);
            return;
        }
        if (collected.capacity() < collectBytes) {
            collected = AlignedBuffers.allocate(collectBytes).clear();
        }
        transferTag = replies.newTransferTag();
        burstEnd = Math.min(collectBytes, have + context.agreed().burstBytes());
        nextDataOutSn = 0;
        replies.begin(Opcode.READY_TO_TRANSFER, Header.FINAL, tag, false)
                .setLong(Header.LUN, lun)
                .set(Header.TRANSFER_TAG, transferTag)
                .set(Header.DATA_SN, sentSn++)
                .set(Header.BUFFER_OFFSET, have)
                .set(Header.DESIRED_LENGTH, burstEnd - have);
        replies.writer.send();
    }

    /** Once a PDU has gone missing, the rest of the burst is dropped, and the command fails (RFC 7143, 7.9). */
    ByteBuf destinationFor(Header dataOut) throws ProtocolViolation {
        rejectIf(transferTag == Header.NO_TAG || dataOut.get(Header.TRANSFER_TAG) != transferTag, "data came unasked");
        dataLost |= dataOut.get(Header.DATA_SN) != nextDataOutSn++;
        if (dataLost) {
            return Phase.DISCARD;
        }
        int have = collected.readableBytes();
        rejectIf(dataOut.get(Header.BUFFER_OFFSET) != have, "data came out of order");
        rejectIf(dataOut.dataBytes() > burstEnd - have, "more data came than was asked for");
        return collected.retain();
    }

    void dataArrived(Header dataOut) throws ProtocolViolation {
        if (dataLost) {
            if (dataOut.has(Header.FINAL)) {
                collected.release();
                failForLostData();
            }
        } else if (collected.readableBytes() == burstEnd) {
            transferTag = Header.NO_TAG;
            collect();
        } else {
            rejectIf(dataOut.has(Header.FINAL), "less data came than was asked for");
        }
    }

    /** Frees what an aborted command holds. One that is running frees it when it ends. */
    void discard() {
        if (!running) {
            ticket.cancel();
            collected.release();
            free();
        }
    }

    private void free() {
        if (charged) {
            charged = false;
            account.giveBack(costBytes);
        }
    }

    @Override
    protected void ended(int status, @Nullable Sense sense, ByteBuf dataIn, long transferBytes) {
        if (isAborted()) {
            free();
            return;
        }
        context.answered().accept(tag);
        int length = reads ? (int) Math.min(dataIn.readableBytes(), expectedBytes) : 0;
        // If the initiator did not flag the command as a read, all its data counts as overflow.
        long offered = dataIn.isReadable() && !reads ? 0 : expectedBytes;
        int residualFlag = transferBytes > offered ? OVERFLOW : transferBytes < offered ? UNDERFLOW : 0;
        int residual = (int) Math.abs(transferBytes - offered);
        if (length > 0) {
            sendData(dataIn, length, sense == null, residualFlag, residual);
        }
        if (length == 0 || sense != null) {
            sendStatus(status, sense, residualFlag, residual);
        }
        if (length > PduWriter.COPY_BYTES_MAX || (length > 0 && replies.writer.isStalled())) {
            replies.writer.afterSending(this::free);
        } else {
            free();
        }
    }

    /** The last PDU may carry the status only if that is GOOD. */
    private void sendData(ByteBuf data, int length, boolean withStatus, int residualFlag, int residual) {
        int burstBytes = context.agreed().burstBytes();
        int offset = 0;
        while (offset < length) {
            int sequenceEnd = Math.min(length, (offset / burstBytes + 1) * burstBytes);
            int end = Math.min(sequenceEnd, offset + context.agreed().sendSegmentBytes());
            boolean last = withStatus && end == length;
            int flags = (end == sequenceEnd ? Header.FINAL : 0) | (last ? WITH_STATUS | residualFlag : 0);
            replies.begin(Opcode.DATA_IN, flags, tag, last)
                    .set(Header.TRANSFER_TAG, Header.NO_TAG)
                    .set(Header.DATA_SN, sentSn++)
                    .set(Header.BUFFER_OFFSET, offset)
                    .set(Header.RESIDUAL, last ? residual : 0);
            replies.writer.send(data, data.readerIndex() + offset, end - offset);
            offset = end;
        }
    }

    private void sendStatus(int status, @Nullable Sense sense, int residualFlag, int residual) {
        replies.beginStatus(Opcode.RESPONSE, Header.FINAL | residualFlag, tag)
                .setByte(Header.STATUS, status)
                .set(Header.DATA_SN, sentSn)
                .set(Header.RESIDUAL, residual);
        if (sense == null) {
            replies.writer.send();
        } else {
            ByteBuf segment = Unpooled.wrappedBuffer(new byte[Short.BYTES + sense.bytes()]);
            replies.writer.send(sense.writeTo(segment.clear().writeShort(sense.bytes())));
        }
    }
}
