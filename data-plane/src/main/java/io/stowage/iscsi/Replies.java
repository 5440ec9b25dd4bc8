package io.stowage.iscsi;

import io.netty.buffer.Unpooled;
import java.util.function.IntSupplier;

/** Begins the PDUs that a session sends. Each carries the session's sequence numbers and its command window. */
final class Replies {
    // Reasons for a Reject PDU (RFC 7143, 11.17.1).
    static final int PROTOCOL_ERROR = 0x04;
    static final int NOT_SUPPORTED = 0x05;
    static final int TOO_MANY_IMMEDIATE = 0x06;

    final PduWriter writer;
    private final SequenceNumbers numbers;
    private final IntSupplier freeWindow;
    private int lastTransferTag;

    /** @param freeWindow how many more commands the session has room for */
    Replies(PduWriter writer, SequenceNumbers numbers, IntSupplier freeWindow) {
        this.writer = writer;
        this.numbers = numbers;
        this.freeWindow = freeWindow;
    }

    /** Begins a PDU that uses up a status number. */
    Header beginStatus(int opcode, int flags, int taskTag) {
        return begin(opcode, flags, taskTag, true);
    }

    Header begin(int opcode, int flags, int taskTag, boolean carriesStatus) {
        numbers.grant(freeWindow.getAsInt());
        return numbers.stamp(writer.begin(opcode, flags, taskTag), carriesStatus);
    }

    void reject(Header header, int reason) {
        beginStatus(Opcode.REJECT, Header.FINAL, Header.NO_TAG).setByte(Header.RESPONSE, reason);
        writer.send(Unpooled.wrappedBuffer(header.bytes.clone()));
    }

    /** A tag for an R2T, which is never {@link Header#NO_TAG}. */
    int newTransferTag() {
        lastTransferTag = (lastTransferTag + 1) & Integer.MAX_VALUE;
        return lastTransferTag;
    }
}
