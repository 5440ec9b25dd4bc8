package io.stowage.scsi;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One initiator port's link to a logical unit. */
public final class Nexus {
    final String node;

    /** NODE/PORT, since two nodes may have one initiator name. */
    final String initiator;

    /** Tells this link from the initiator's earlier and later ones. */
    final String session;

    final boolean readOnly;
    final TaskSet tasks;

    private final Queue<Sense> attentions = new ArrayDeque<>();

    /** The port's unanswered commands. */
    public interface TaskSet {
        /** Aborts them, and returns whether there were any. */
        boolean abortAll();
    }

    /** The node and the session's id are empty unless the volume is shared. */
    public Nexus(String node, String port, String sessionId, boolean readOnly, TaskSet tasks) {
        this.node = node;
        this.initiator = node + "/" + port;
        this.session = initiator + " " + sessionId;
        this.readOnly = readOnly;
        this.tasks = tasks;
    }

    static String nodeOf(String initiatorOrSession) {
        return initiatorOrSession.substring(0, Math.max(0, initiatorOrSession.indexOf('/')));
    }

    static String portOf(String initiator) {
        return initiator.substring(initiator.indexOf('/') + 1);
    }

    void raise(Sense attention) {
        if (!attentions.contains(attention)) {
            attentions.add(attention);
        }
    }

    @Nullable
    Sense takeAttention() {
        return attentions.poll();
    }
}
