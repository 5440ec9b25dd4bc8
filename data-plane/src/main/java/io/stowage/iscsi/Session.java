package io.stowage.iscsi;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** The full feature phase of a normal session, or of a discovery session, which has no tasks. */
final class Session implements Phase {

    private static final int LOGOUT_FOR_RECOVERY = 2;
    private static final int RECOVERY_NOT_SUPPORTED = 2;

    private final PduWriter writer;
    private final Parameters agreed;
    private final SequenceNumbers numbers;
    private final TextExchange text;
    private final Runnable closeConnection;
    private final Replies replies;
    private @Nullable SessionTasks tasks;

    Session(PduWriter writer, Parameters agreed, SequenceNumbers numbers, TextExchange text, Runnable closeConnection) {
        this.writer = writer;
        this.agreed = agreed;
        this.numbers = numbers;
        this.text = text;
        this.closeConnection = closeConnection;
        replies = new Replies(writer, numbers, this::freeWindow);
    }

    private int freeWindow() {
        return tasks == null ? 1 : Limits.WINDOW - tasks.count();
    }

    /** Ends an earlier session of the same port first, so none of its commands can start after one of ours. */
    void join(ExportedVolume volume, String initiatorPort) {
        volume.endSession(initiatorPort);
        tasks = new SessionTasks(volume, initiatorPort, agreed, numbers, replies);
        volume.addSession(initiatorPort, closeConnection);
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
            replies.reject(header, Replies.NOT_SUPPORTED);
        } else if (opcode == Opcode.DATA_OUT || numbers.accept(header)) {
            switch (opcode) {
                case Opcode.NOP_OUT -> ping(header, data);
                case Opcode.TEXT_REQUEST -> text.handle(replies, header, data);
                case Opcode.LOGOUT_REQUEST -> logout(header);
                default -> {
                    if (tasks == null) {
                        replies.reject(header, Replies.PROTOCOL_ERROR);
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
            replies.beginStatus(Opcode.NOP_IN, Header.FINAL, header.taskTag())
                    .setLong(Header.LUN, header.getLong(Header.LUN))
                    .set(Header.TRANSFER_TAG, Header.NO_TAG);
            writer.send(data, data.readerIndex(), Math.min(data.readableBytes(), agreed.sendSegmentBytes()));
        }
    }

    private void logout(Header header) {
        boolean forRecovery = (header.flags() & ~Header.FINAL) == LOGOUT_FOR_RECOVERY;
        replies.beginStatus(Opcode.LOGOUT_RESPONSE, Header.FINAL, header.taskTag())
                .setByte(Header.RESPONSE, forRecovery ? RECOVERY_NOT_SUPPORTED : 0);
        writer.send();
        if (!forRecovery) {
            closeConnection.run();
        }
    }

    @Override
    public void closed() {
        if (tasks != null) {
            tasks.close();
        }
    }
}
