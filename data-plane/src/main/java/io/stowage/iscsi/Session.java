package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/** The full feature phase of a normal session, or of a discovery session, which has no tasks. */
final class Session implements Phase {
    static final int PROTOCOL_ERROR = 0x04;
    static final int TOO_MANY_IMMEDIATE = 0x06;

    private static final int NOT_SUPPORTED = 0x05;
    private static final int LOGOUT_FOR_RECOVERY = 2;
    private static final int RECOVERY_NOT_SUPPORTED = 2;

    final Parameters agreed;
    final SequenceNumbers numbering;
    final PduWriter writer;
    private final Connection connection;
    private final TextExchange text;
    private @Nullable SessionTasks tasks;

    Session(Connection connection, Parameters agreed, SequenceNumbers numbering, @Nullable String targetName) {
        this.connection = connection;
        this.agreed = agreed;
        this.numbering = numbering;
        writer = connection.writer;
        text = new TextExchange(connection.portal, agreed, targetName);
    }

    /** Ends an earlier session of the same port first, so none of its commands can start after one of ours. */
    void join(ExportedVolume volume, String initiatorPort) {
        Session earlier = volume.sessionOf(initiatorPort);
        if (earlier != null) {
            earlier.end();
        }
        tasks = new SessionTasks(this, volume, initiatorPort);
    }

    @Override
    public @Nullable ByteBuf destinationFor(Header header) throws ProtocolViolation {
        return tasks == null ? null : tasks.destinationFor(header);
    }

    @Override
    public void handle(Header header, ByteBuf data) throws ProtocolViolation {
        int opcode = header.opcode();
        ProtocolViolation.rejectIf(opcode == Opcode.LOGIN_REQUEST, "a login came within a session");
        if (opcode > Opcode.LOGOUT_REQUEST) {
            reject(header, NOT_SUPPORTED);
        } else if (opcode == Opcode.DATA_OUT || numbering.accept(header)) {
            switch (opcode) {
                case Opcode.NOP_OUT -> ping(header, data);
                case Opcode.TEXT_REQUEST -> text.handle(this, header, data);
                case Opcode.LOGOUT_REQUEST -> logout(header);
                default -> {
                    if (tasks == null) {
                        reject(header, PROTOCOL_ERROR);
                    } else {
                        tasks.handle(header);
                    }
                }
            }
        } else if (tasks != null) {
            tasks.dropArriving();
        }
    }

    private void ping(Header header, ByteBuf data) {
        if (header.taskTag() != Header.NO_TAG) {
            reply(Opcode.NOP_IN, Header.FINAL, header.taskTag())
                    .setLong(Header.LUN, header.getLong(Header.LUN))
                    .set(Header.TRANSFER_TAG, Header.NO_TAG);
            writer.send(data, data.readerIndex(), Math.min(data.readableBytes(), agreed.sendSegmentBytes));
        }
    }

    private void logout(Header header) {
        boolean forRecovery = (header.flags() & ~Header.FINAL) == LOGOUT_FOR_RECOVERY;
        reply(Opcode.LOGOUT_RESPONSE, Header.FINAL, header.taskTag())
                .setByte(Header.RESPONSE, forRecovery ? RECOVERY_NOT_SUPPORTED : 0);
        writer.send();
        if (!forRecovery) {
            end();
        }
    }

    void reject(Header header, int reason) {
        reply(Opcode.REJECT, Header.FINAL, Header.NO_TAG).setByte(Header.RESPONSE, reason);
        writer.send(Unpooled.wrappedBuffer(header.bytes.clone()));
    }

    /** Begins a PDU that takes a status number. */
    Header reply(int opcode, int flags, int taskTag) {
        return begin(opcode, flags, taskTag, true);
    }

    Header begin(int opcode, int flags, int taskTag, boolean carriesStatus) {
        numbering.grant(tasks == null ? 1 : Limits.WINDOW - tasks.count());
        return numbering.stamp(writer.begin(opcode, flags, taskTag), carriesStatus);
    }

    void end() {
        connection.close();
    }

    @Override
    public void closed() {
        if (tasks != null) {
            tasks.close();
        }
    }
}
