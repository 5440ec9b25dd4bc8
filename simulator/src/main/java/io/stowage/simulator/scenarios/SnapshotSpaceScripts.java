package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.VolumeSource;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import java.util.Objects;

/** The {@link Trap}s for the sizes of snapshots, and for their limit. */
final class SnapshotSpaceScripts {
    private static final int MIB = 1 << 20;

    private SnapshotSpaceScripts() {}

    /** At the limit writes go on and snapshots are refused, also after a restart. A deletion helps at once. */
    static void reachTheLimit(Scenario scenario) {
        scenario.admin.change(scenario.volume, spec -> spec.withSnapshotSpaceLimit("1Mi"));
        overwrite(scenario);
        expectTaken(scenario, "first", true);
        awaitOwnBytes(scenario, "first", 0);
        expectTaken(scenario, "second", true);
        overwrite(scenario);
        awaitPoolSnapshotBytes(scenario, MIB);
        scenario.cluster.runFor(20 * SECOND);
        scenario.admin.delete(snapshot(scenario, "first"));
        awaitOwnBytes(scenario, "second", MIB);

        expectTaken(scenario, "third", false);
        overwrite(scenario);
        scenario.replica(0).kill(0);
        scenario.replica(1).kill(0);
        scenario.cluster.runFor(SECOND);
        scenario.awaitHealth();
        expectTaken(scenario, "fourth", false);

        scenario.admin.delete(snapshot(scenario, "second"));
        expectTaken(scenario, "fifth", true);
        awaitPoolSnapshotBytes(scenario, 0);
    }

    /** A clone shares the blocks of a snapshot whose neighbour has none of them. */
    static void shareAnOldSnapshot(Scenario scenario) {
        overwrite(scenario);
        expectTaken(scenario, "old", true);
        overwrite(scenario);
        expectTaken(scenario, "new", true);
        awaitOwnBytes(scenario, "old", MIB);

        VolumeModel clone = scenario.admin.create(
                BlockVolumeSpec.of(VolumeModel.SIZE_BYTES_MAX, 2).withSource(VolumeSource.ofSnapshot("old")),
                scenario.volume);
        awaitOwnBytes(scenario, "old", 0);
        scenario.admin.delete(clone);
        awaitOwnBytes(scenario, "old", MIB);
    }

    private static void overwrite(Scenario scenario) {
        scenario.client().session().write(0, MIB / Stamps.SECTOR, false, true);
        scenario.await("the write is answered", scenario.client()::idle);
    }

    private static BlockSnapshot snapshot(Scenario scenario, String name) {
        return scenario.cluster.api.etcd.snapshots().get(name).orElseThrow();
    }

    private static void expectTaken(Scenario scenario, String name, boolean expected) {
        scenario.cluster.api.etcd.snapshots().create(BlockSnapshot.of(name, scenario.volume.name));
        scenario.await(
                name + " is taken or refused",
                () -> snapshot(scenario, name).ready()
                        || snapshot(scenario, name).failed());
        if (snapshot(scenario, name).ready() != expected) {
            throw Invariant.SNAPSHOTS_STAY_IN_THEIR_LIMIT.violated(
                    "%s is %s", name, snapshot(scenario, name).status());
        }
    }

    private static void awaitOwnBytes(Scenario scenario, String name, long bytes) {
        scenario.await(
                name + " owns " + bytes + " bytes",
                () -> Objects.equals(snapshot(scenario, name).status().ownBytes(), bytes));
    }

    /** The pool's figure is no more than what it uses, in which a MiB of data alone counts as a little less. */
    private static void awaitPoolSnapshotBytes(Scenario scenario, long bytes) {
        Machine machine = scenario.replica(0);
        scenario.await("the pool's snapshots hold " + bytes + " bytes", () -> {
            long shown = scenario.cluster
                    .api
                    .etcd
                    .pools()
                    .get(machine.poolName())
                    .orElseThrow()
                    .status()
                    .snapshotBytes();
            return shown <= bytes && shown >= bytes - bytes / 10;
        });
    }
}
