package io.stowage.ui.action;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.ui.live.Failures;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Runs actions apart from the requests that began them, so that they outlast a closed tab. Thread-safe. */
public final class Jobs {
    static final int RUNNING_MAX = 16;
    static final int ENDED_KEPT = 50;

    /** Where a job stands. */
    public enum State {
        RUNNING,
        DONE,
        FAILED
    }

    /** The message is its progress while it runs, and then its result or its refusal. */
    public record Job(long id, String title, String startedAt, State state, String message) {}

    private final Duration timeout;
    private final NavigableMap<Long, Job> byId = new TreeMap<>();
    private long lastId;

    /** A job gives up after the timeout without progress, as a command does. */
    public Jobs(Duration timeout) {
        this.timeout = timeout;
    }

    /** Newest first. */
    public synchronized List<Job> list() {
        return List.copyOf(byId.descendingMap().values());
    }

    synchronized Job start(Plan plan) {
        List<Job> ended =
                list().stream().filter(job -> job.state() != State.RUNNING).toList();
        if (byId.size() - ended.size() >= RUNNING_MAX) {
            throw new UserError(ErrorKind.CONFLICT, RUNNING_MAX + " actions are running already; wait for one to end");
        }
        ended.stream().skip(ENDED_KEPT).forEach(job -> byId.remove(job.id()));
        Job job = new Job(++lastId, plan.title(), Instant.now().toString(), State.RUNNING, "");
        byId.put(job.id(), job);
        Thread.ofPlatform().daemon().name("ui-job").start(() -> run(job, plan.work()));
        return job;
    }

    private void run(Job job, Plan.Work work) {
        try {
            update(job, State.DONE, work.run(new Waiter(timeout, text -> update(job, State.RUNNING, text))));
        } catch (IOException | RuntimeException e) {
            update(job, State.FAILED, UserError.describe(Failures.explain(e)));
        }
    }

    private synchronized void update(Job job, State state, String message) {
        byId.put(job.id(), new Job(job.id(), job.title(), job.startedAt(), state, message));
    }
}
