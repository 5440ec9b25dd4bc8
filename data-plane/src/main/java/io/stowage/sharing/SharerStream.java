package io.stowage.sharing;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.InitiatorSession;
import io.stowage.protocol.v1.JoinReply;
import io.stowage.protocol.v1.JoinRequest;
import io.stowage.replica.MalformedFrameException;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.ReplyStatus;
import io.stowage.replica.Request;
import io.stowage.scsi.Cdb;
import io.stowage.scsi.Nexus;
import io.stowage.scsi.ScsiTask;
import io.stowage.scsi.Sense;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A target's end of one forwarder's stream. It turns requests into tasks of the logical unit. */
final class SharerStream implements Port<Request> {
    private sealed interface State {
        /** Its join waits for the target to serve, or for a commit. */
        record Joining() implements State {}

        record Joined(SharerSessions sessions) implements State {}

        record Ended() implements State {}
    }

    final JoinRequest join;
    private final int joinId;
    private final Loop loop;
    private final Lease lease;
    private final BlockDevice device;
    private final Port<Reply> replies;
    private final Consumer<SharerStream> onEnd;
    private final IntObjectMap<Task> tasks = new IntObjectHashMap<>();
    private final List<Runnable> waitingToDrain = new ArrayList<>();
    private State state = new State.Joining();
    private long announcedBytes;

    /** While this is set, a reply would reach a local forwarder inside its own call. */
    private boolean receiving;

    SharerStream(
            Loop loop,
            Lease lease,
            BlockDevice device,
            JoinRequest join,
            int joinId,
            Port<Reply> replies,
            Consumer<SharerStream> onEnd) {
        this.loop = loop;
        this.lease = lease;
        this.device = device;
        this.join = join;
        this.joinId = joinId;
        this.replies = replies;
        this.onEnd = onEnd;
    }

    boolean joined() {
        return state instanceof State.Joined;
    }

    void admit(SharerSessions sessions) {
        try {
            sessions.replace(join.getSessionsList());
            state = new State.Joined(sessions);
            announcedBytes = device.sizeBytes();
            answerJoin(JoinReply.newBuilder().setSizeBytes(announcedBytes));
        } catch (MalformedFrameException e) {
            close("bad request: " + e.getMessage());
        }
    }

    /** Tells the forwarder to fail its commands for good. */
    void refuse(String failure) {
        answerJoin(JoinReply.newBuilder().setFailure(failure));
        close(failure);
    }

    private void answerJoin(JoinReply.Builder reply) {
        replies.send(new Reply(
                ReplyStatus.OK, joinId, Unpooled.wrappedBuffer(reply.build().toByteArray())));
    }

    /** Goes before every answer, so that a forwarder never tells a smaller size than the target has told through it. */
    void announceGrowth() {
        if (joined() && announcedBytes != device.sizeBytes()) {
            announcedBytes = device.sizeBytes();
            replies.send(new Reply(ReplyStatus.OK, ForwardedFrames.SIZE_NOTICE, Unpooled.copyLong(announcedBytes)));
        }
    }

    @Override
    public void send(Request request) {
        receiving = true;
        try {
            if (!(state instanceof State.Joined(SharerSessions sessions))) {
                throw new MalformedFrameException("a request came before the join was answered");
            }
            switch (request.op()) {
                case SCSI_COMMAND, SCSI_READ -> start(sessions, request);
                case SCSI_CONTROL -> control(sessions, request);
                default -> throw new MalformedFrameException("a target does not take " + request.op());
            }
        } catch (MalformedFrameException e) {
            close("bad request: " + e.getMessage());
        } finally {
            request.payload().release();
            receiving = false;
        }
    }

    private void start(SharerSessions sessions, Request request) throws MalformedFrameException {
        SharerSessions.Session session = sessions.get(ForwardedFrames.sessionOf(request));
        if (session == null) {
            // A read that waited for memory while its session ended.
            reply(ForwardedFrames.answer(request.id(), 0, ScsiTask.TASK_ABORTED, null, Unpooled.EMPTY_BUFFER, 0));
            return;
        }
        Task task = new Task(session, request);
        if (tasks.containsKey(request.id()) || task.memoryCost(task.sentBytes) > ForwardedFrames.costOf(request)) {
            throw new MalformedFrameException("an id is in use, or a command understates its memory");
        }
        tasks.put(request.id(), task);
        session.tasks.add(task);
        ByteBuf data = request.payload().retain();
        if (task.describesUnit()) {
            sessions.unit().execute(task, data);
        } else {
            lease.whenHeld(() -> sessions.unit().execute(task, data));
        }
    }

    private void control(SharerSessions sessions, Request request) throws MalformedFrameException {
        int number = ForwardedFrames.sessionOf(request);
        Optional<Nexus> nexus = Optional.ofNullable(sessions.get(number)).map(session -> session.nexus);
        switch (ForwardedFrames.controlOf(request)) {
            case LOGIN -> sessions.logIn(sessionIn(request));
            case LOGOUT -> sessions.logOut(number);
            case ABORT -> Optional.ofNullable(tasks.get((int) request.offset())).ifPresent(Task::abort);
            case CLEAR_TASKS -> nexus.ifPresent(sessions.unit()::clearTasks);
            case RESET -> nexus.ifPresent(asker -> sessions.unit().reset(asker, () -> {}));
        }
        reply(new Reply(ReplyStatus.OK, request.id(), Unpooled.EMPTY_BUFFER));
    }

    private static InitiatorSession sessionIn(Request login) throws MalformedFrameException {
        try {
            return InitiatorSession.parseFrom(login.payload().nioBuffer());
        } catch (InvalidProtocolBufferException e) {
            throw new MalformedFrameException(String.valueOf(e.getMessage()));
        }
    }

    private void reply(Reply reply) {
        if (receiving) {
            loop.execute(() -> reply(reply));
        } else if (joined()) {
            announceGrowth();
            replies.send(reply);
        } else {
            reply.payload().release();
        }
    }

    /** Ends the stream from this side. */
    void close(String reason) {
        if (!(state instanceof State.Ended)) {
            end(reason);
            loop.execute(() -> replies.end(reason));
        }
    }

    @Override
    public void end(String reason) {
        if (!(state instanceof State.Ended)) {
            state = new State.Ended();
            tasks.values().forEach(Task::abort);
            onEnd.accept(this);
        }
    }

    @Override
    public void afterDraining(Runnable drained) {
        if (tasks.isEmpty()) {
            drained.run();
        } else {
            waitingToDrain.add(drained);
        }
    }

    private final class Task extends ScsiTask {
        private final SharerSessions.Session session;
        private final int id;
        private final int sentBytes;

        Task(SharerSessions.Session session, Request request) {
            super(session.nexus, new Cdb(request.layer(), request.offset()), 0, ForwardedFrames.isOrdered(request));
            this.session = session;
            id = request.id();
            sentBytes = request.payload().readableBytes();
        }

        @Override
        protected void ended(int status, @Nullable Sense sense, ByteBuf dataIn, long transferBytes) {
            tasks.remove(id);
            session.tasks.remove(this);
            if (Sense.UNIT_FAILED.equals(sense)) {
                close("the target has ended");
            } else if (joined()) {
                reply(ForwardedFrames.answer(id, sentBytes, status, sense, dataIn, transferBytes));
            }
            while (tasks.isEmpty() && !waitingToDrain.isEmpty()) {
                waitingToDrain.removeLast().run();
            }
        }
    }
}
