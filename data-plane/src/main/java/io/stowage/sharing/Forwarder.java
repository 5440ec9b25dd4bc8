package io.stowage.sharing;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.LunIdentity;
import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.InitiatorSession;
import io.stowage.protocol.v1.JoinReply;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.replica.Reply;
import io.stowage.scsi.Nexus;
import io.stowage.scsi.ScsiTask;
import io.stowage.scsi.ScsiUnit;
import io.stowage.scsi.UnitDescription;
import io.stowage.sharing.ForwardedFrames.Control;
import io.stowage.volume.TargetPorts;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One node's LUN of a shared volume. It keeps each command until the target has answered, and sends it again to whichever
 * target comes next. So its sessions see only a pause.
 */
public final class Forwarder implements ScsiUnit {
    static final String LOST_WRITES =
            "writes were lost that a consumer on this node may rely on; detach the node and attach it again";

    /** What unanswered writes may take on the target's node. More wait here, so that reads and trims can pass them. */
    private static final int WRITE_BYTES_MAX = 4 << 20;

    private static final class Command {
        final int id;
        final int session;
        final ScsiTask task;

        /** Borrowed from the task. */
        final ByteBuf data;

        final int writeBytes;
        boolean sent;

        Command(int id, int session, ScsiTask task, ByteBuf data) {
            this.id = id;
            this.session = session;
            this.task = task;
            this.data = data;
            writeBytes = task.mayNeedSpace() ? task.memoryCost(data.readableBytes()) : 0;
        }
    }

    private record Session(InitiatorSession described, Nexus.TaskSet tasks) {}

    private final TargetPorts ports;
    private final UnitDescription description;
    private final TargetConnection connection;
    private final Map<Nexus, Session> sessions = new LinkedHashMap<>();

    /** In the order of arrival. */
    private final Map<Integer, Command> unanswered = new LinkedHashMap<>();

    private final SequencedSet<Command> unsent = new LinkedHashSet<>();

    /** What follows the answer to each control request, or the loss of its stream. */
    private final Map<Integer, Runnable> controls = new LinkedHashMap<>();

    /** Sessions whose reset the target has not confirmed. */
    private final Set<Integer> resets = new LinkedHashSet<>();

    private ForwarderAssignment assignment;
    private long sizeBytes;
    private long sentWriteBytes;
    private int unsentOrdered;
    private int lastId;
    private int lastSession;
    private boolean hasJoined;

    /** Why commands fail. Null until the attachment is over. */
    private @Nullable String failure;

    public Forwarder(TargetPorts ports, UUID volumeId, ForwarderAssignment assignment) {
        this.ports = ports;
        this.assignment = assignment;
        sizeBytes = assignment.getSizeBytes();
        description = new UnitDescription(LunIdentity.targetIqn(assignment.getVolumeName()), volumeId, this::sizeBytes);
        connection = new TargetConnection(ports, assignment, new Events());
    }

    public void start() {
        connection.connect();
        update(assignment);
    }

    /** Takes a later assignment for the same sharer. */
    public void update(ForwarderAssignment later) {
        assignment = later;
        if (later.getSharer().getFailed()) {
            fail(LOST_WRITES);
        } else {
            connection.follow(later);
        }
    }

    public ForwarderAssignment assignment() {
        return assignment;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    /** As a target would report. It stays SERVING between two targets, since its consumer sees only a pause. */
    public TargetReport report() {
        TargetReport.Builder report = TargetReport.newBuilder();
        if (failure != null) {
            return report.setState(TargetReport.State.FAILED)
                    .setMessage(failure)
                    .build();
        }
        return report.setState(hasJoined ? TargetReport.State.SERVING : TargetReport.State.OPENING)
                .setMessage(connection.joined() ? "" : connection.problem())
                .build();
    }

    public void report(Readings readings) {
        readings.add(Metric.FORWARDER_CONNECTED, connection.joined(), assignment.getVolumeName());
        readings.add(Metric.FORWARDER_IO_IN_FLIGHT, unanswered.size(), assignment.getVolumeName());
    }

    /** Fails every command, now and from now on. */
    public void fail(String reason) {
        if (failure == null) {
            failure = reason;
            connection.close();
            List.copyOf(unanswered.values())
                    .forEach(command -> end(command, () -> command.task.done(BlockDevice.Outcome.DETACHED)));
        }
    }

    @Override
    public Nexus connect(String initiatorPort, Nexus.TaskSet tasks) {
        do {
            lastSession = (lastSession + 1) % ForwardedFrames.SESSIONS;
        } while (sessions.values().stream().anyMatch(session -> session.described.getNumber() == lastSession));
        InitiatorSession session = InitiatorSession.newBuilder()
                .setNumber(lastSession)
                .setInitiatorPort(initiatorPort)
                .setId(ports.newId().get().toString())
                .build();
        Nexus nexus = new Nexus(
                ports.node(),
                initiatorPort,
                session.getId(),
                assignment.getSharer().getReadOnly(),
                tasks);
        sessions.put(nexus, new Session(session, tasks));
        logIn(session);
        return nexus;
    }

    private void logIn(InitiatorSession session) {
        if (connection.joined()) {
            connection.send(ForwardedFrames.control(
                    expectAnswer(() -> {}),
                    Control.LOGIN,
                    session.getNumber(),
                    0,
                    Unpooled.wrappedBuffer(session.toByteArray())));
        }
    }

    @Override
    public void disconnect(Nexus nexus) {
        control(Control.LOGOUT, numberOf(nexus), 0, () -> {});
        resets.remove(numberOf(nexus));
        sessions.remove(nexus);
    }

    private int numberOf(Nexus nexus) {
        return requireNonNull(sessions.get(nexus)).described.getNumber();
    }

    /** Without a target the reset is answered at once, and the next target gets it before any command. */
    @Override
    public void reset(Nexus asker, Runnable done) {
        List.copyOf(sessions.values()).forEach(session -> session.tasks.abortAll());
        sendReset(numberOf(asker), done);
    }

    private void sendReset(int session, Runnable done) {
        resets.add(session);
        control(Control.RESET, session, 0, () -> {
            if (connection.joined()) {
                resets.remove(session);
            }
            done.run();
        });
    }

    @Override
    public void clearTasks(Nexus asker) {
        // First, so that the target sees whose commands are cleared.
        control(Control.CLEAR_TASKS, numberOf(asker), 0, () -> {});
        List.copyOf(sessions.values()).forEach(session -> session.tasks.abortAll());
    }

    private void control(Control control, int session, int commandId, Runnable next) {
        if (connection.joined()) {
            connection.send(
                    ForwardedFrames.control(expectAnswer(next), control, session, commandId, Unpooled.EMPTY_BUFFER));
        } else {
            next.run();
        }
    }

    private int expectAnswer(Runnable next) {
        int id = newId();
        controls.put(id, next);
        return id;
    }

    private int newId() {
        do {
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (unanswered.containsKey(lastId) || controls.containsKey(lastId));
        return lastId;
    }

    @Override
    public void execute(ScsiTask task, ByteBuf dataOut) {
        task.receive(dataOut);
        if (!task.toLunZero || (task.describesUnit() && !connection.joined())) {
            description.answer(task);
            return;
        }
        if (failure != null || task.isAborted()) {
            task.done(BlockDevice.Outcome.DETACHED);
            return;
        }
        Command command = new Command(newId(), numberOf(task.nexus), task, dataOut);
        unanswered.put(command.id, command);
        task.onAbort(() -> aborted(command));
        sendOrHold(command);
    }

    private void sendOrHold(Command command) {
        ScsiTask task = command.task;
        boolean mayPass = task.describesUnit() || (command.writeBytes == 0 && !task.ordered && unsentOrdered == 0);
        if (connection.joined() && (unsent.isEmpty() ? fits(command) : mayPass)) {
            send(command);
        } else {
            hold(command);
        }
    }

    private boolean fits(Command command) {
        return command.writeBytes == 0 || sentWriteBytes < WRITE_BYTES_MAX;
    }

    private void hold(Command command) {
        unsent.add(command);
        unsentOrdered += command.task.ordered ? 1 : 0;
    }

    private void unhold(Command command) {
        unsentOrdered -= unsent.remove(command) && command.task.ordered ? 1 : 0;
    }

    private void send(Command command) {
        command.sent = true;
        sentWriteBytes += command.writeBytes;
        connection.send(
                ForwardedFrames.command(command.id, command.session, command.task, command.data.retainedSlice()));
    }

    private void sendHeld() {
        while (connection.joined() && !unsent.isEmpty() && fits(unsent.getFirst())) {
            Command command = unsent.getFirst();
            unhold(command);
            send(command);
        }
    }

    /** One that was sent keeps its memory until the target has answered. */
    private void aborted(Command command) {
        if (command.sent) {
            control(Control.ABORT, command.session, command.id, () -> {});
        } else {
            unhold(command);
            ports.loop().execute(() -> end(command, () -> command.task.done(BlockDevice.Outcome.OK)));
        }
    }

    /** Does nothing if the command has ended already. */
    private void end(Command command, Runnable endTask) {
        if (unanswered.remove(command.id, command)) {
            unhold(command);
            sentWriteBytes -= command.sent ? command.writeBytes : 0;
            endTask.run();
            sendHeld();
        }
    }

    private final class Events implements TargetConnection.Listener {
        @Override
        public List<InitiatorSession> sessions() {
            return sessions.values().stream().map(Session::described).toList();
        }

        @Override
        public void joined(JoinReply reply, List<InitiatorSession> named) {
            if (!reply.getFailure().isEmpty()) {
                fail(reply.getFailure());
                return;
            }
            sizeBytes = reply.getSizeBytes();
            hasJoined = true;
            List<InitiatorSession> present = sessions();
            named.stream()
                    .filter(session -> !present.contains(session))
                    .forEach(session -> control(Control.LOGOUT, session.getNumber(), 0, () -> {}));
            present.stream().filter(session -> !named.contains(session)).forEach(Forwarder.this::logIn);
            List.copyOf(resets).forEach(session -> sendReset(session, () -> {}));
            List<Command> held = List.copyOf(unsent);
            held.forEach(Forwarder.this::unhold);
            held.forEach(Forwarder.this::sendOrHold);
        }

        @Override
        public boolean receive(Reply reply) {
            if (reply.id() == ForwardedFrames.SIZE_NOTICE && reply.payload().readableBytes() == Long.BYTES) {
                sizeBytes = reply.payload().readLong();
                return true;
            }
            Command command = unanswered.get(reply.id());
            if (command != null && command.sent && ForwardedFrames.isAnswer(reply)) {
                end(command, () -> ForwardedFrames.end(command.task, command.data.readableBytes(), reply));
                return true;
            }
            Runnable next = controls.remove(reply.id());
            if (next != null) {
                next.run();
            }
            return next != null;
        }

        @Override
        public void lost() {
            List<Command> commands = List.copyOf(unanswered.values());
            commands.forEach(Forwarder.this::unhold);
            commands.forEach(command -> command.sent = false);
            commands.forEach(Forwarder.this::hold);
            sentWriteBytes = 0;
            for (Command command : commands) {
                if (command.task.isAborted()) {
                    end(command, () -> command.task.done(BlockDevice.Outcome.OK));
                } else if (command.task.describesUnit()) {
                    end(command, () -> description.answer(command.task));
                }
            }
            List<Runnable> waiting = List.copyOf(controls.values());
            controls.clear();
            waiting.forEach(Runnable::run);
        }
    }
}
