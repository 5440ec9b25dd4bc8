package io.stowage.bench.initiator;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The full-feature phase of one connection: commands within the window, their data, and their answers. */
final class Session implements Closeable {
    private static final int SLOT_BITS = 10;
    static final int DEPTH_MAX = 1 << SLOT_BITS;

    private static final int GOOD = 0x00;
    private static final int CHECK_CONDITION = 0x02;
    private static final int BUSY = 0x08;
    private static final int RESERVATION_CONFLICT = 0x18;
    private static final int TASK_SET_FULL = 0x28;
    private static final int TASK_ABORTED = 0x40;
    private static final int RETRY_DELAY_MILLIS = 5;
    private static final int LOGOUT_WAIT_MILLIS = 1000;
    private static final int LOGOUT_TAG = 0x7FFF_FFFF;

    /** The state of the last command sent for a request. It is reused with the request, to avoid allocating per I/O. */
    private static final class Task {
        private final Request request;
        private final Burst unsolicited = new Burst(this);
        private final Burst solicited = new Burst(this);
        private int tag;
        private int receivedBytes;
        private boolean outstanding;

        Task(Request request) {
            this.request = request;
        }
    }

    /** A range of a request's buffer that is still to be sent in Data-Out PDUs. */
    private static final class Burst {
        private final Task task;
        private int transferTag;
        private int next;
        private int end;
        private int dataSn;

        Burst(Task task) {
            this.task = task;
        }
    }

    private final Connection connection;
    private final Login.Parameters parameters;
    private final long lun;
    private final @Nullable Task[] tasksBySlot = new Task[DEPTH_MAX];
    private final ArrayDeque<Request> unsent = new ArrayDeque<>();
    private final ArrayDeque<Request> toRetry = new ArrayDeque<>();
    private final ArrayDeque<Burst> bursts = new ArrayDeque<>();
    private int sectorBytes = 512;
    private int cmdSn;
    private int maxCmdSn;
    private int expStatSn;
    private long retryAtNanos;
    private int pingTag = Pdu.NO_TAG;
    private long pingLun;

    private Session(Connection connection, Login.Parameters parameters, int lun) {
        this.connection = connection;
        this.parameters = parameters;
        // SAM-5, 4.7: peripheral addressing up to 255, flat addressing above.
        this.lun = (long) (lun < 256 ? lun : 0x4000 | lun) << 48;
        cmdSn = parameters.cmdSn();
        maxCmdSn = parameters.maxCmdSn();
        expStatSn = parameters.expStatSn();
    }

    static Session logIn(LunUrl url, long isid, Duration timeout) throws IOException, InterruptedException {
        Connection connection = Connection.open(url.host(), url.port(), timeout);
        try {
            return new Session(connection, new Login(connection, url, isid, timeout).perform(), url.lun());
        } catch (IOException | InterruptedException e) {
            connection.close();
            throw e;
        }
    }

    void useSectorBytes(int bytes) {
        sectorBytes = bytes;
    }

    void submit(Request request) {
        unsent.add(request);
    }

    /**
     * Sends all that may be sent, and waits for input.
     *
     * @return whether the target sent anything
     */
    boolean exchange(long waitMillis) throws IOException, InterruptedException {
        if (!toRetry.isEmpty() && System.nanoTime() - retryAtNanos >= 0) {
            unsent.addAll(toRetry);
            toRetry.clear();
        }
        while (connection.hasRoom()) {
            if (pingTag != Pdu.NO_TAG) {
                answerPing();
            } else if (!bursts.isEmpty()) {
                sendData(bursts.element());
            } else if (!unsent.isEmpty() && maxCmdSn - cmdSn >= 0) {
                sendCommand(unsent.remove());
            } else {
                break;
            }
        }
        return connection.exchange(toRetry.isEmpty() ? waitMillis : RETRY_DELAY_MILLIS);
    }

    /** Works through the input up to the next request that has succeeded; null when the input is used up. */
    @Nullable
    Request nextCompleted() throws IOException {
        while (connection.next()) {
            int windowEnd = connection.getInt(Pdu.MAX_CMD_SN);
            if (windowEnd - connection.getInt(Pdu.EXP_CMD_SN) >= -1 && windowEnd - maxCmdSn > 0) {
                maxCmdSn = windowEnd;
            }
            Request completed = receive();
            if (completed != null) {
                return completed;
            }
        }
        return null;
    }

    private Task taskFor(Request request) {
        Task task = tasksBySlot[request.slot()];
        if (task == null || !task.request.equals(request)) {
            task = new Task(request);
            tasksBySlot[request.slot()] = task;
        }
        return task;
    }

    private void sendCommand(Request request) {
        Task task = taskFor(request);
        int length = request.length();
        int immediate = 0;
        int unsolicited = 0;
        int flags = Pdu.SIMPLE_TASK;
        if (request.isWrite()) {
            int firstBurst = Math.min(length, parameters.firstBurstBytes());
            immediate = parameters.immediateData() ? Math.min(firstBurst, parameters.segmentBytes()) : 0;
            unsolicited = parameters.initialR2t() ? 0 : firstBurst - immediate;
            flags |= Pdu.COMMAND_WRITES;
        } else if (length > 0) {
            flags |= Pdu.COMMAND_READS;
        }
        // The tag holds the slot, to find the task, and the CmdSN, so that a late answer to an earlier command does not
        // match.
        task.tag = (cmdSn << SLOT_BITS | request.slot()) & 0x3FFF_FFFF;
        task.receivedBytes = 0;
        task.solicited.next = task.solicited.end;
        task.outstanding = true;
        connection
                .begin(Pdu.SCSI_COMMAND, flags | (unsolicited == 0 ? Pdu.FINAL : 0))
                .setLong(Pdu.LUN, lun)
                .setInt(Pdu.TASK_TAG, task.tag)
                .setInt(Pdu.EXPECTED_LENGTH, length)
                .setInt(Pdu.CMD_SN, cmdSn++)
                .setInt(Pdu.EXP_STAT_SN, expStatSn);
        setCdb(request);
        connection.end(request.data(), 0, immediate);
        if (unsolicited > 0) {
            queueBurst(task.unsolicited, Pdu.NO_TAG, immediate, unsolicited);
        }
    }

    /** SBC-3 and SPC-4. The 16-byte forms have the block address at byte 2 and the length at byte 10. */
    private void setCdb(Request request) {
        switch (request.kind()) {
            case READ -> setTransfer(0x8800_0000, request);
            case WRITE -> setTransfer(0x8A00_0000, request);
            case WRITE_FUA -> setTransfer(0x8A08_0000, request);
            case FLUSH -> connection.setInt(Pdu.CDB, 0x3500_0000);
            case READ_CAPACITY -> connection.setInt(Pdu.CDB, 0x9E10_0000).setInt(Pdu.CDB + 10, request.length());
            case BLOCK_LIMITS -> connection.setInt(Pdu.CDB, 0x1201_B000).setInt(Pdu.CDB + 4, request.length() << 24);
        }
    }

    private void setTransfer(int opcodeAndFlags, Request request) {
        connection
                .setInt(Pdu.CDB, opcodeAndFlags)
                .setLong(Pdu.CDB + 2, request.offset() / sectorBytes)
                .setInt(Pdu.CDB + 10, request.length() / sectorBytes);
    }

    private void queueBurst(Burst burst, int transferTag, int offset, int length) {
        burst.transferTag = transferTag;
        burst.next = offset;
        burst.end = offset + length;
        burst.dataSn = 0;
        bursts.add(burst);
    }

    private void sendData(Burst burst) {
        int length = Math.min(burst.end - burst.next, parameters.segmentBytes());
        boolean last = burst.next + length == burst.end;
        connection
                .begin(Pdu.DATA_OUT, last ? Pdu.FINAL : 0)
                .setLong(Pdu.LUN, lun)
                .setInt(Pdu.TASK_TAG, burst.task.tag)
                .setInt(Pdu.TRANSFER_TAG, burst.transferTag)
                .setInt(Pdu.EXP_STAT_SN, expStatSn)
                .setInt(Pdu.DATA_SN, burst.dataSn++)
                .setInt(Pdu.BUFFER_OFFSET, burst.next)
                .end(burst.task.request.data(), burst.next, length);
        burst.next += length;
        if (last) {
            bursts.remove();
        }
    }

    private void answerPing() {
        connection
                .begin(Pdu.NOP_OUT | Pdu.IMMEDIATE, Pdu.FINAL)
                .setLong(Pdu.LUN, pingLun)
                .setInt(Pdu.TASK_TAG, Pdu.NO_TAG)
                .setInt(Pdu.TRANSFER_TAG, pingTag)
                .setInt(Pdu.CMD_SN, cmdSn)
                .setInt(Pdu.EXP_STAT_SN, expStatSn)
                .end();
        pingTag = Pdu.NO_TAG;
    }

    private @Nullable Request receive() throws IOException {
        switch (connection.opcode()) {
            case Pdu.DATA_IN -> {
                Task task = answeredTask();
                receiveData(task);
                return (connection.getByte(Pdu.FLAGS) & Pdu.DATA_HAS_STATUS) != 0 ? receiveStatus(task) : null;
            }
            case Pdu.SCSI_RESPONSE -> {
                Task task = answeredTask();
                if (connection.getByte(Pdu.RESPONSE) != 0) {
                    throw new RefusedException(task.request + " failed: target failure");
                }
                return receiveStatus(task);
            }
            case Pdu.R2T -> receiveR2t(answeredTask());
            case Pdu.NOP_IN -> {
                if (connection.getInt(Pdu.TRANSFER_TAG) != Pdu.NO_TAG) {
                    pingTag = connection.getInt(Pdu.TRANSFER_TAG);
                    pingLun = connection.getLong(Pdu.LUN);
                }
            }
            case Pdu.ASYNC_MESSAGE -> {
                expStatSn = connection.getInt(Pdu.STAT_SN) + 1;
                int event = connection.getByte(Pdu.ASYNC_EVENT);
                if (event >= 1 && event <= 4) {
                    throw new IOException("the target asked for a new login");
                }
            }
            case Pdu.REJECT ->
                throw new RefusedException(
                        "the target rejected a PDU (reason 0x%02x)".formatted(connection.getByte(Pdu.RESPONSE)));
            default -> throw new RefusedException("the target sent opcode 0x%02x".formatted(connection.opcode()));
        }
        return null;
    }

    /** The task that the current PDU answers. */
    private Task answeredTask() throws RefusedException {
        int tag = connection.getInt(Pdu.TASK_TAG);
        Task task = tasksBySlot[tag & (DEPTH_MAX - 1)];
        if (task == null || !task.outstanding || task.tag != tag) {
            throw new RefusedException("the target answered a command that is not outstanding");
        }
        return task;
    }

    private void receiveData(Task task) throws RefusedException {
        Request request = task.request;
        if (request.isWrite()
                || connection.getInt(Pdu.BUFFER_OFFSET) != task.receivedBytes
                || connection.dataLength() > request.length() - task.receivedBytes) {
            throw new RefusedException(request + " failed: the target sent data out of order, or too much");
        }
        connection.copyData(request.data(), task.receivedBytes);
        task.receivedBytes += connection.dataLength();
    }

    private void receiveR2t(Task task) throws RefusedException {
        Request request = task.request;
        int offset = connection.getInt(Pdu.BUFFER_OFFSET);
        int length = connection.getInt(Pdu.DESIRED_LENGTH);
        boolean withinBuffer = offset >= 0 && length > 0 && length <= request.length() - offset;
        if (!request.isWrite() || !withinBuffer || task.solicited.next != task.solicited.end) {
            throw new RefusedException(request + " failed: the target asked for data that it may not have");
        }
        queueBurst(task.solicited, connection.getInt(Pdu.TRANSFER_TAG), offset, length);
    }

    private @Nullable Request receiveStatus(Task task) throws RefusedException {
        Request request = task.request;
        expStatSn = connection.getInt(Pdu.STAT_SN) + 1;
        task.outstanding = false;
        int status = connection.getByte(Pdu.STATUS);
        if (status == GOOD) {
            boolean cutShort = request.isWrite()
                    ? (connection.getByte(Pdu.FLAGS) & Pdu.UNDERFLOW) != 0
                    : request.kind() == Request.Kind.READ && task.receivedBytes != request.length();
            if (cutShort) {
                throw new RefusedException(request + " failed: the target moved only a part of the data");
            }
            return request;
        }
        bursts.removeIf(burst -> burst.task.request.slot() == request.slot());
        Sense sense = Sense.parse(connection.dataBytes());
        if (status == CHECK_CONDITION
                ? sense.isTransient()
                : status == BUSY || status == TASK_SET_FULL || status == TASK_ABORTED) {
            if (toRetry.isEmpty()) {
                retryAtNanos = System.nanoTime() + RETRY_DELAY_MILLIS * 1_000_000L;
            }
            toRetry.add(request);
            return null;
        }
        if (request.kind() == Request.Kind.BLOCK_LIMITS) {
            return request; // The page is optional: without it, no limit is stated.
        }
        throw new RefusedException(request + " failed: "
                + switch (status) {
                    case CHECK_CONDITION -> sense.toString();
                    case RESERVATION_CONFLICT -> "another initiator has reserved the LUN";
                    default -> "SCSI status 0x%02x".formatted(status);
                });
    }

    /** Tells the target that we are leaving, and gives it a moment to agree. */
    void logOut() throws IOException, InterruptedException {
        connection
                .begin(Pdu.LOGOUT_REQUEST | Pdu.IMMEDIATE, Pdu.FINAL)
                .setInt(Pdu.TASK_TAG, LOGOUT_TAG)
                .setInt(Pdu.CMD_SN, cmdSn)
                .setInt(Pdu.EXP_STAT_SN, expStatSn)
                .end();
        connection.exchange(LOGOUT_WAIT_MILLIS);
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }
}
