package io.stowage.operator.planner;

import io.stowage.crds.BlockVolume;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Says how long ago the times in volumes' statuses were. The wall clock may jump, and another pod's may have written the
 * time. So it is compared with the wall clock only when this process first meets it, and then aged by the monotonic
 * clock. Not thread-safe.
 */
final class Timers {
    /** Clocks of different machines may differ by this much. */
    private static final Duration SKEW_MAX = Duration.ofMinutes(5);

    /** Of a time that lay in the future when it was first met, the true age is not known. It counts from then. */
    record Age(Duration elapsed, boolean known) {}

    private record Start(String time, Instant steadyTime, boolean known) {}

    private final Map<String, Map<String, Start>> startsByVolume = new HashMap<>();
    private Instant steadyNow = Instant.EPOCH;

    /** Takes a reading of the monotonic clock, before each decision. */
    void advanceTo(Instant steadyNow) {
        this.steadyNow = steadyNow;
    }

    /** A timer that has another time than at the last call was restarted just now, whatever that time says. */
    Age age(BlockVolume volume, String timer, String time, Instant now) {
        Map<String, Start> starts = startsByVolume.computeIfAbsent(volume.name(), _ -> new HashMap<>());
        Start start = starts.get(timer);
        if (start == null) {
            Duration byWallClock = Duration.between(Instant.parse(time), now);
            start = new Start(
                    time,
                    byWallClock.isNegative() ? steadyNow : steadyNow.minus(byWallClock),
                    !byWallClock.plus(SKEW_MAX).isNegative());
        } else if (!start.time().equals(time)) {
            start = new Start(time, steadyNow, true);
        }
        starts.put(timer, start);
        return new Age(Duration.between(start.steadyTime(), steadyNow), start.known());
    }

    void keepOnly(String volume, Set<String> timers) {
        startsByVolume.computeIfPresent(volume, (_, starts) -> {
            starts.keySet().retainAll(timers);
            return starts.isEmpty() ? null : starts;
        });
    }
}
