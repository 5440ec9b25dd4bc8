package io.stowage.sharing;

import static java.util.Objects.requireNonNull;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.stowage.protocol.v1.InitiatorSession;
import io.stowage.protocol.v1.Sharer;
import io.stowage.replica.MalformedFrameException;
import io.stowage.scsi.LogicalUnit;
import io.stowage.scsi.Nexus;
import io.stowage.scsi.ScsiTask;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a target has of one sharer: its iSCSI sessions, which outlast a stream, and their unanswered commands. */
final class SharerSessions {
    /** Above what a portal lets a volume have. */
    private static final int SESSIONS_MAX = 64;

    private static final int NAME_CHARS_MAX = 256;

    /** One iSCSI session on the sharer's node. */
    final class Session {
        final Nexus nexus;
        final Set<ScsiTask> tasks = new LinkedHashSet<>();
        private final String id;

        private Session(InitiatorSession described) {
            id = described.getId();
            nexus = unit.connect(new Nexus(node, described.getInitiatorPort(), id, readOnly, this::abortAll));
        }

        private boolean abortAll() {
            tasks.forEach(ScsiTask::abort);
            return !tasks.isEmpty();
        }
    }

    private final LogicalUnit unit;
    private final String node;
    private final boolean readOnly;
    private final IntObjectMap<Session> byNumber = new IntObjectHashMap<>();

    SharerSessions(LogicalUnit unit, Sharer sharer) {
        this.unit = unit;
        this.node = sharer.getNode();
        this.readOnly = sharer.getReadOnly();
    }

    @Nullable
    Session get(int number) {
        return byNumber.get(number);
    }

    /** Keeps the sessions that are still there, with their unit attentions. */
    void replace(List<InitiatorSession> present) throws MalformedFrameException {
        for (int number : List.copyOf(byNumber.keySet())) {
            String id = requireNonNull(byNumber.get(number)).id;
            if (present.stream()
                    .noneMatch(session ->
                            session.getNumber() == number && session.getId().equals(id))) {
                logOut(number);
            }
        }
        for (InitiatorSession session : present) {
            if (!byNumber.containsKey(session.getNumber())) {
                logIn(session);
            }
        }
    }

    void logIn(InitiatorSession session) throws MalformedFrameException {
        if (byNumber.size() == SESSIONS_MAX
                || byNumber.containsKey(session.getNumber())
                || session.getInitiatorPort().length() > NAME_CHARS_MAX
                || session.getId().length() > NAME_CHARS_MAX) {
            throw new MalformedFrameException("too many sessions, or one that is not valid");
        }
        byNumber.put(session.getNumber(), new Session(session));
    }

    void logOut(int number) {
        Session session = byNumber.remove(number);
        if (session != null) {
            session.abortAll();
            unit.disconnect(session.nexus);
        }
    }

    void logOutAll() {
        List.copyOf(byNumber.keySet()).forEach(this::logOut);
    }

    LogicalUnit unit() {
        return unit;
    }
}
