package io.stowage.admin.support;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Collects the parts of a bundle side by side. A part that fails or is late becomes a gap, and holds up no other kind. */
final class Jobs {
    private static final int CONCURRENT_PAGES_MAX = 16;

    private final BundleArchive archive;
    private final List<ExecutorService> executors = new ArrayList<>();
    private final Set<Job> pending = new LinkedHashSet<>();
    private int started;
    private boolean ended;

    interface Work {
        void run() throws IOException;
    }

    /** The part is the name of what is missing if the work fails. */
    record Job(String part, Work work) {}

    Jobs(BundleArchive archive) {
        this.archive = archive;
    }

    void start(String part, Work work) {
        startInOrder(List.of(new Job(part, work)));
    }

    /** Each job begins when the one before it has ended. */
    void startInOrder(List<Job> jobs) {
        start(jobs, 1);
    }

    void startSideBySide(List<Job> jobs) {
        start(jobs, CONCURRENT_PAGES_MAX);
    }

    private synchronized void start(List<Job> jobs, int threads) {
        if (ended) {
            return;
        }
        ExecutorService executor = Executors.newFixedThreadPool(
                threads, Thread.ofPlatform().daemon().name("bundle-", 0).factory());
        executors.add(executor);
        pending.addAll(jobs);
        started += jobs.size();
        jobs.forEach(job -> executor.execute(() -> run(job)));
    }

    private void run(Job job) {
        Optional<String> failure = Optional.of("an unexpected failure");
        try {
            job.work().run();
            failure = Optional.empty();
        } catch (KubernetesClientException e) {
            failure = Optional.of(KubernetesApi.describe(e));
        } catch (IOException | RuntimeException e) {
            failure = Optional.of(UserError.describe(e));
        } finally {
            done(job, failure);
        }
    }

    private synchronized void done(Job job, Optional<String> failure) {
        if (pending.remove(job)) {
            failure.ifPresent(why -> archive.missing(job.part(), why));
            notifyAll();
        }
    }

    /** Waits for all jobs, and for those that they start. What is left at the time-out is given up. */
    synchronized void waitForAll(Duration timeout, Progress progress) {
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        try {
            while (!pending.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
                progress.update("collected " + (started - pending.size()) + " of " + started + " parts");
                TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
            }
            pending.forEach(job -> archive.missing(job.part(), "the time ran out; --timeout allows more"));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UserError("interrupted", e);
        } finally {
            ended = true;
            pending.clear();
            executors.forEach(ExecutorService::shutdownNow);
        }
    }
}
