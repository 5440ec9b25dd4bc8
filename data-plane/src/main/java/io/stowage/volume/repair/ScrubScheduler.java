package io.stowage.volume.repair;

import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.ScrubResult;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the scrub that the assignment asks for, once. If the volume opens again meanwhile, the scrub starts over. */
final class ScrubScheduler {
    private static final Logger LOG = LoggerFactory.getLogger(ScrubScheduler.class);

    private final VolumeView volume;
    private final Runnable scheduleAdvance;
    private final RepairHistory history;
    /** One for each set. They run in turn. */
    private final List<Scrub.Factory> scrubs;

    private int setsDone;
    private @Nullable Scrub running;

    ScrubScheduler(IncarnationContext context, RepairHistory history, List<Scrub.Factory> scrubs) {
        this.volume = context.volume();
        this.scheduleAdvance = context.scheduleAdvance();
        this.history = history;
        this.scrubs = scrubs;
    }

    void advance() {
        String request = volume.assignment().getScrubRequest();
        if (running == null && !request.isEmpty() && !history.hasScrubbed(request)) {
            scrub(0, ScrubResult.newBuilder().setRequest(request).build());
        }
    }

    private void scrub(int set, ScrubResult before) {
        setsDone = set;
        running = scrubs.get(set)
                .create(before, set + 1 < scrubs.size() ? result -> scrub(set + 1, result) : this::finished);
        running.start();
    }

    private void finished(ScrubResult result) {
        running = null;
        LOG.info(
                "{}: scrubbed {} MiB: {} blocks repaired, {} without a good copy",
                volume.name(),
                result.getCheckedBytes() >> 20,
                result.getRepairedBlocks(),
                result.getUnrecoverableBlocks());
        history.scrubEnded(result);
        scheduleAdvance.run();
    }

    void report(Readings readings) {
        if (running != null) {
            readings.add(
                    Metric.VOLUME_SCRUB_PROGRESS_RATIO, (setsDone + running.share()) / scrubs.size(), volume.name());
        }
    }
}
