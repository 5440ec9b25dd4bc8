package io.stowage.volume.repair;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The pace of a rebuild on a model disk, which serves one step after another. */
class PaceTest {
    private static final int MIB = 1 << 20;
    private static final long MILLISECOND = 1_000_000;
    private static final Pace.Limits LAST_COPY = new Pace.Limits(0, true);

    private record Result(double mibPerSecond, double restShare) {}

    /** @param load the share of its time in which the application has a request in flight, when left alone */
    private static Result run(Pace.Limits limits, double load, long stepNanos) {
        Pace pace = new Pace(load > 0);
        long bytes = 0;
        long worked = 0;
        long rested = 0;
        while (worked + rested < 60_000 * MILLISECOND) {
            int steps = 0;
            while (steps < 10_000 && pace.mayGoOn(limits, steps, (long) steps * MIB, steps * stepNanos, load > 0)) {
                steps++;
            }
            long rest = pace.restNanos(limits, (long) steps * MIB, steps * stepNanos, load > 0);
            pace.rested(rest, (long) (rest * load));
            bytes += (long) steps * MIB;
            worked += steps * stepNanos;
            rested += rest;
        }
        return new Result(1e9 * bytes / MIB / (worked + rested), (double) rested / (worked + rested));
    }

    @Test
    void anIdleVolumeIsRebuiltWithoutRest() {
        assertThat(run(Pace.Limits.DEFAULT, 0, 2 * MILLISECOND).restShare()).isZero();
    }

    @Test
    void aLightLoadCostsLittle() {
        assertThat(run(Pace.Limits.DEFAULT, 0.05, 2 * MILLISECOND).restShare()).isLessThan(0.05);
    }

    @Test
    void aSaturatingLoadKeepsThreeQuartersOfTheTimeAndHalfForALastCopy() {
        assertThat(run(Pace.Limits.DEFAULT, 1, 2 * MILLISECOND).restShare()).isBetween(0.74, 0.76);
        assertThat(run(LAST_COPY, 1, 2 * MILLISECOND).restShare()).isBetween(0.49, 0.52);
    }

    @Test
    void restsNeverTakeItUnderTheFloor() {
        assertThat(run(Pace.Limits.DEFAULT, 1, 20 * MILLISECOND).mibPerSecond()).isBetween(31.0, 33.0);
    }

    @Test
    void underTheFloorMoreStepsRunAtOnce() {
        Pace pace = new Pace(true);
        assertThat(pace.steps()).isOne();
        for (int burst = 0; burst < Pace.STEPS_MAX; burst++) {
            pace.restNanos(Pace.Limits.DEFAULT, MIB, 200 * MILLISECOND, true);
        }
        assertThat(pace.steps()).isEqualTo(Pace.STEPS_MAX);
    }

    @Test
    void theCeilingHoldsWithAndWithoutLoadAndWinsOverTheFloor() {
        assertThat(run(new Pace.Limits(100L * MIB, true), 0, 2 * MILLISECOND).mibPerSecond())
                .isBetween(99.0, 100.1);
        assertThat(run(new Pace.Limits(MIB, true), 1, 2 * MILLISECOND).mibPerSecond())
                .isBetween(0.99, 1.01);
    }

    @Test
    void itSpeedsUpWhenTheApplicationStops() {
        Pace pace = new Pace(true);
        assertThat(pace.mayGoOn(Pace.Limits.DEFAULT, 30, 30L * MIB, 60 * MILLISECOND, false))
                .isFalse();
        assertThat(pace.restNanos(Pace.Limits.DEFAULT, 30L * MIB, 60 * MILLISECOND, false))
                .isZero();
        assertThat(pace.steps()).isEqualTo(Pace.STEPS_MAX);
    }
}
