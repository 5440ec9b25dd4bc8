package io.stowage.store.open;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Devices that were refused only after they had been opened for writing, as for a damaged log. Each close of such a
 * device makes udev examine it again, so the tries grow rarer while its superblocks stay the same.
 */
final class RefusedDevices {
    private static final long DELAY_NANOS_MIN = Duration.ofSeconds(15).toNanos();
    private static final long DELAY_NANOS_MAX = Duration.ofMinutes(10).toNanos();

    private record Refused(DiskProbe.Finding finding, String reason, long atNanos, long delayNanos) {}

    private final Map<Path, Refused> refused = new HashMap<>();
    private final LongSupplier nanoTime;

    RefusedDevices(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /** The last refusal, unless another try is due. */
    Optional<String> reason(Path device, DiskProbe.Finding finding) {
        return last(device, finding)
                .filter(last -> nanoTime.getAsLong() - last.atNanos < last.delayNanos)
                .map(Refused::reason);
    }

    void add(Path device, DiskProbe.Finding finding, String reason) {
        long delayNanos = last(device, finding)
                .map(last -> Math.min(2 * last.delayNanos, DELAY_NANOS_MAX))
                .orElse(DELAY_NANOS_MIN);
        refused.put(device, new Refused(finding, reason, nanoTime.getAsLong(), delayNanos));
    }

    private Optional<Refused> last(Path device, DiskProbe.Finding finding) {
        return Optional.ofNullable(refused.get(device)).filter(last -> last.finding.equals(finding));
    }
}
