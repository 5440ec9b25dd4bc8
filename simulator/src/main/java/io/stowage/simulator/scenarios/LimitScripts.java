package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.SECOND;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;

import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import java.time.Duration;
import java.util.stream.IntStream;

/** The {@link Trap}s that check what something costs: in reads, in memory or in time. */
final class LimitScripts {
    private static final Duration YEAR = Duration.ofDays(365);

    private LimitScripts() {}

    /** The discard marks the whole volume, but only one granule has data. The rebuild must not read the rest. */
    static void discardWhileOneIsAway(Scenario scenario) {
        Machine source = scenario.replica(0);
        Machine away = scenario.replica(1);
        scenario.write(1);
        away.kill(10 * SECOND);
        scenario.await("it is dropped", () -> !scenario.inSync(away));
        discardAll(scenario);
        scenario.awaitHealth();
        expectFewReads(scenario, source);
    }

    static void discardBeforeACrash(Scenario scenario) {
        scenario.write(1);
        discardAll(scenario);
        scenario.host.kill(0);
        scenario.cluster.runFor(10 * SECOND);
        expectFewReads(scenario, scenario.replica(0));
    }

    private static void discardAll(Scenario scenario) {
        scenario.client().discardAll();
        scenario.await("the discard is answered", scenario.client()::idle);
    }

    private static void expectFewReads(Scenario scenario, Machine machine) {
        long bytes = scenario.cluster.model.activityOn(machine).inspectedBytes();
        if (bytes > GRANULE_BYTES) {
            throw Invariant.REPAIR_SKIPS_HOLES.violated("%d bytes were compared", bytes);
        }
    }

    /** The scrub needs several steps, and the memory budget has room for one at a time. */
    static void scrubWithLittleMemory(Scenario scenario) {
        scenario.host.setCommandBytes(1200 << 10);
        restartHost(scenario);
        IntStream.range(0, VolumeModel.SIZE_BYTES_MAX / GRANULE_BYTES).forEach(scenario::write);
        scenario.admin.scrub(scenario.volume);
        scenario.cluster.runFor(10 * SECOND);
        long peakBytes = scenario.cluster.model.activityOn(scenario.replica(0)).inspectingBytesPeak();
        if (peakBytes == 0 || peakBytes > scenario.host.commandBytes()) {
            throw Invariant.MEMORY_STAYS_IN_BUDGET.violated("a scrub read %d bytes at once", peakBytes);
        }
    }

    /** Writes of twice the memory budget arrive while the volume answers none. */
    static void floodAPausedVolume(Scenario scenario) {
        scenario.host.setCommandBytes(4 << 20);
        restartHost(scenario);
        scenario.replica(0).agent().process.freeze(2 * SECOND);
        for (int megabyte = 0; megabyte < 8; megabyte++) {
            scenario.client().session().write(0, (1 << 20) / Stamps.SECTOR, false, false);
        }
        scenario.await("all are answered", scenario.client()::idle);
    }

    private static void restartHost(Scenario scenario) {
        scenario.host.kill(0);
        scenario.cluster.runFor(SECOND);
        scenario.awaitHealth();
    }

    /** The disk on the target's own node stops answering. Writes must go on, and the replica must be replaced. */
    static void hangTheLocalDisk(Scenario scenario) {
        Machine machine = scenario.replica(0);
        scenario.admin.attach(scenario.volume, machine);
        scenario.cluster.runFor(SECOND);
        scenario.awaitHealth();
        machine.disk().hang();
        scenario.beginWrite(1);
        scenario.cluster.runFor(6 * SECOND);
        if (!scenario.client().idle()) {
            throw Invariant.FAULTS_STAY_APART.violated("a write waits for the disk that hangs");
        }
        scenario.await("it is dropped", () -> !scenario.inSync(machine));
        scenario.cluster.runFor(700 * SECOND);
        if (scenario.volume.inSync().size() < 2) {
            throw Invariant.FAULTS_STAY_APART.violated("the replica on the disk that hangs is not replaced");
        }
        machine.resetHungDisk();
    }

    /** A replica is replaced after ten minutes, whatever the date says. */
    static void jumpTheClockWhileOneIsAway(Scenario scenario) {
        Machine away = scenario.replica(1);
        away.kill(3600 * SECOND);
        scenario.cluster.runFor(60 * SECOND);
        scenario.cluster.control.jumpClock(scenario.world.random.chance(0.5) ? YEAR : YEAR.negated());
        // Any change makes the planner look at the volume.
        scenario.admin.change(scenario.volume, spec -> spec.withIopsLimit(100_000));
        scenario.cluster.runFor(500 * SECOND);
        expectReplaced(scenario, away, false);
        scenario.cluster.runFor(100 * SECOND);
        expectReplaced(scenario, away, true);
        away.startNow();
    }

    private static void expectReplaced(Scenario scenario, Machine away, boolean expected) {
        boolean replaced = scenario.status().members().stream()
                .noneMatch(member -> member.node().equals(away.name));
        if (replaced != expected) {
            throw Invariant.TIMERS_IGNORE_THE_WALL_CLOCK.violated(
                    "the replica is replaced too %s", replaced ? "soon" : "late");
        }
    }
}
