package io.stowage.scsi;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One initiator port's link to a logical unit. */
public final class Nexus {
    final String port;
    final TaskSet tasks;

    private final Queue<Sense> attentions = new ArrayDeque<>();

    /** The port's unanswered commands. */
    public interface TaskSet {
        /** Aborts them, and returns whether there were any. */
        boolean abortAll();
    }

    Nexus(String port, TaskSet tasks) {
        this.port = port;
        this.tasks = tasks;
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
