package io.stowage.operator.backup;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.stowage.crds.BackupPolicy;
import io.stowage.crds.PolicyClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Counts how long each policy has run (its uptime), and notices when the wall clock jumps. Not thread-safe.
 *
 * <p>Uptime grows only by the monotonic clock, and a new operator goes on from the stored value. So it never grows
 * faster than true time, and no snapshot expires early. Time without an operator is not counted, since it cannot be
 * told from a jump.
 */
final class PolicyClocks {
    /** How often the uptime is stored, and so the most of it that a restart loses. */
    static final Duration STORE_INTERVAL = Duration.ofMinutes(10);

    private static final Duration OUTAGE_UNREPORTED_MAX = Duration.ofDays(1);
    private static final Duration JUMP_SHOWN_FOR = Duration.ofDays(1);

    /** The uptime is the time since {@code steadyOrigin}. */
    private record Reading(Instant steadyOrigin, PolicyClock clock) {}

    private final InstantSource steadyClock;
    private final Map<String, Reading> lastByUid = new HashMap<>();

    PolicyClocks(InstantSource steadyClock) {
        this.steadyClock = steadyClock;
    }

    /**
     * The policy's snapshots may know a later uptime than its status, as when the policy was deleted and made again.
     */
    PolicyClock read(BackupPolicy policy, long snapshotsUptimeMillis, Instant now) {
        Instant steadyNow = steadyClock.instant();
        Reading last = lastByUid.get(policy.getMetadata().getUid());
        PolicyClock before = last == null ? policy.status().clock() : last.clock();
        Instant origin =
                last == null ? steadyNow.minusMillis(before == null ? 0 : before.uptimeMillis()) : last.steadyOrigin();
        long counted = Duration.between(origin, steadyNow).toMillis();
        long uptime = Math.max(counted, snapshotsUptimeMillis);

        PolicyClock clock = new PolicyClock(uptime, now.toString(), "", 0);
        if (before != null && !before.readAt().isEmpty()) {
            Instant expected = Instant.parse(before.readAt()).plusMillis(counted - before.uptimeMillis());
            String jump = describeJump(expected, now, last == null);
            if (!jump.isEmpty()) {
                clock = new PolicyClock(uptime, now.toString(), jump, uptime);
            } else if (uptime - before.jumpUptimeMillis() < JUMP_SHOWN_FOR.toMillis()) {
                clock = new PolicyClock(uptime, now.toString(), before.jump(), before.jumpUptimeMillis());
            }
        }
        lastByUid.put(policy.getMetadata().getUid(), new Reading(origin.minusMillis(uptime - counted), clock));
        return clock;
    }

    private static String describeJump(Instant expected, Instant now, boolean restarted) {
        String span =
                " from " + expected.truncatedTo(ChronoUnit.SECONDS) + " to " + now.truncatedTo(ChronoUnit.SECONDS);
        if (now.isBefore(expected.minus(WALL_CLOCK_SKEW_MAX))) {
            return "the operator's clock jumped back" + span;
        }
        if (now.isAfter(expected.plus(restarted ? OUTAGE_UNREPORTED_MAX : WALL_CLOCK_SKEW_MAX))) {
            return "the operator's clock jumped ahead" + span + (restarted ? ", or no operator ran in between" : "");
        }
        return "";
    }

    void keepOnly(Collection<BackupPolicy> policies) {
        lastByUid
                .keySet()
                .retainAll(policies.stream()
                        .map(policy -> policy.getMetadata().getUid())
                        .collect(Collectors.toSet()));
    }
}
