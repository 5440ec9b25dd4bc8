package io.stowage.iscsi;

import static io.stowage.iscsi.ProtocolViolation.rejectIf;

import io.netty.buffer.ByteBuf;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A session's unanswered commands, and task management (RFC 7143, 11.5), which never waits for the volume. */
final class SessionTasks {
    private static final int ABORT_TASK = 1;
    private static final int ABORT_TASK_SET = 2;
    private static final int CLEAR_TASK_SET = 4;
    private static final int UNIT_RESET = 5;
    private static final int COLD_RESET = 7;
    private static final int REASSIGN = 8;

    private static final int COMPLETE = 0;
    private static final int NO_SUCH_TASK = 1;
    private static final int NO_SUCH_UNIT = 2;
    private static final int CANNOT_REASSIGN = 4;
    private static final int NOT_SUPPORTED = 5;

    private final ExportedVolume volume;
    private final Parameters agreed;
    private final SequenceNumbers numbers;
    private final Replies replies;
    private final Command.Context context;
    private final String initiatorPort;
    private final IntObjectMap<Command> byTag = new IntObjectHashMap<>(4 * Limits.WINDOW);
    /** The command whose PDU is being read. */
    private @Nullable Command arriving;

    private boolean closed;

    SessionTasks(
            ExportedVolume volume, String initiatorPort, Parameters agreed, SequenceNumbers numbers, Replies replies) {
        this.volume = volume;
        this.initiatorPort = initiatorPort;
        this.agreed = agreed;
        this.numbers = numbers;
        this.replies = replies;
        context = new Command.Context(
                volume.unit,
                volume.unit.connect(initiatorPort, this::abortAll),
                volume.memory.beginSession(),
                agreed,
                replies,
                this::answered);
    }

    int count() {
        return byTag.size();
    }

    @Nullable
    ByteBuf destinationFor(Header header) throws ProtocolViolation {
        if (header.opcode() == Opcode.DATA_OUT) {
            // Data may still be on its way for a command that was aborted.
            Command command = byTag.get(header.taskTag());
            return command == null ? Phase.DISCARD : command.destinationFor(header);
        }
        if (header.opcode() != Opcode.COMMAND) {
            return null;
        }
        int immediateBytes = header.dataBytes();
        int immediateBytesMax = Math.min(Command.bytesToCollect(header), agreed.immediateBytesMax());
        rejectIf(immediateBytes > immediateBytesMax, "too much immediate data");
        arriving = new Command(context, header);
        return immediateBytes == 0 ? null : arriving.destinationForImmediateData();
    }

    /** Frees the command whose PDU has just been read, when it is ignored or refused. */
    void dropArriving() {
        Command command = arriving;
        arriving = null;
        if (command != null) {
            command.discard();
        }
    }

    void handle(Header header) throws ProtocolViolation {
        if (header.opcode() == Opcode.COMMAND) {
            start(header);
        } else if (header.opcode() == Opcode.TASK_REQUEST) {
            manage(header);
        } else {
            Command command = byTag.get(header.taskTag());
            if (command != null) {
                command.dataArrived(header);
            }
        }
    }

    private void start(Header header) throws ProtocolViolation {
        rejectIf(header.taskTag() == Header.NO_TAG || byTag.containsKey(header.taskTag()), "a task tag is in use");
        if (header.immediate() && count() >= Limits.WINDOW + Limits.IMMEDIATE_COMMANDS) {
            dropArriving();
            replies.reject(header, Replies.TOO_MANY_IMMEDIATE);
            return;
        }
        Command command = Objects.requireNonNull(arriving);
        arriving = null;
        byTag.put(header.taskTag(), command);
        command.start();
    }

    private void answered(int taskTag) {
        byTag.remove(taskTag);
    }

    private void manage(Header header) {
        int function = header.flags() & ~Header.FINAL;
        int tag = header.taskTag();
        if (function <= UNIT_RESET && header.getLong(Header.LUN) != 0) {
            respond(tag, NO_SUCH_UNIT);
        } else if (function >= UNIT_RESET && function <= COLD_RESET) {
            volume.unit.reset(context.nexus(), () -> {
                respond(tag, COMPLETE);
                if (function == COLD_RESET) {
                    volume.endSessions();
                }
            });
        } else {
            respond(tag, perform(function, header));
        }
    }

    private void respond(int taskTag, int response) {
        if (!closed) {
            replies.beginStatus(Opcode.TASK_RESPONSE, Header.FINAL, taskTag).setByte(Header.RESPONSE, response);
            replies.writer.send();
        }
    }

    private int perform(int function, Header header) {
        switch (function) {
            case ABORT_TASK -> {
                return abortOne(header) ? COMPLETE : NO_SUCH_TASK;
            }
            case ABORT_TASK_SET -> abortAll();
            case CLEAR_TASK_SET -> volume.unit.clearTasks(context.nexus());

            default -> {
                return function == REASSIGN ? CANNOT_REASSIGN : NOT_SUPPORTED;
            }
        }
        return COMPLETE;
    }

    private boolean abortOne(Header header) {
        Command command = byTag.remove(header.get(Header.REFERENCED_TAG));
        if (command == null) {
            return numbers.skip(header.get(Header.REFERENCED_CMD_SN), header.get(Header.CMD_SN));
        }
        abort(List.of(command));
        return true;
    }

    private boolean abortAll() {
        List<Command> commands = List.copyOf(byTag.values());
        byTag.clear();
        abort(commands);
        return !commands.isEmpty();
    }

    /** Marks all as aborted before freeing any, or the memory that one frees could start another. */
    private void abort(List<Command> commands) {
        commands.forEach(Command::abort);
        commands.forEach(Command::discard);
    }

    void close() {
        closed = true;
        volume.removeSession(initiatorPort);
        volume.unit.disconnect(context.nexus());
        abortAll();
        dropArriving();
        volume.memory.endSession(context.memory());
    }
}
