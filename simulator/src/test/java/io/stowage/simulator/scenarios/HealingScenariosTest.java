package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.resources.local.MemoryStore;
import io.stowage.simulator.faults.EtcdLoss;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Session;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Healing goes on although something stands in its way, and only a replica that gets nowhere is given up. */
@ExtendWith(EngineLogOff.class)
@ParameterizedClass
@ValueSource(longs = {1, 2})
record HealingScenariosTest(long seed) {
    private static final long MINUTE = 60 * SECOND;

    @Test
    void aFullPoolIsDrainedPastTheWritesThatWaitForRoom() {
        Scenario scenario = new Scenario(seed, 2, 1);
        Machine full = scenario.replica(0);
        scenario.write(1);
        full.filler.set(true);
        scenario.cluster.runFor(15 * SECOND);
        scenario.beginWrite(5);
        scenario.beginWrite(5);
        scenario.cluster.runFor(30 * SECOND);
        assertThat(scenario.client().idle()).isFalse();

        scenario.admin.change(full, spec -> spec.withDrain(true));

        scenario.await("the writes are answered", scenario.client()::idle);
        scenario.finish();
        assertThat(scenario.inSync(full)).isFalse();
    }

    @Test
    void writesThatWaitForRoomGoOnWhenThePoolsSizeIsRaised() {
        Scenario scenario = new Scenario(seed, 1, 1);
        Machine full = scenario.replica(0);
        full.filler.set(true);
        beginWriteThatWaits(scenario);

        scenario.admin.change(full, spec -> spec.withSize("40Mi"));

        scenario.await("the write is answered", scenario.client()::idle);
        scenario.finish();
        assertThat(statusOf(scenario, full).fileSizeBytes()).isEqualTo(40 << 20);
    }

    @Test
    void aPoolThatCannotGrowSaysSoAndTriesAgain() {
        Scenario scenario = new Scenario(seed, 1, 1);
        Machine machine = scenario.replica(0);
        long capacityBytes = statusOf(scenario, machine).capacityBytes();
        machine.disk().limitFileSize(12 << 20);

        scenario.admin.change(machine, spec -> spec.withSize("16Mi"));

        scenario.await(
                "the error", () -> statusOf(scenario, machine).growthError().contains("cannot grow to 16777216 bytes"));
        scenario.write(1);
        machine.disk().limitFileSize(Long.MAX_VALUE);
        scenario.await("the growth", () -> statusOf(scenario, machine).capacityBytes() > capacityBytes);
        scenario.finish();
        assertThat(statusOf(scenario, machine).growthError()).isEmpty();
    }

    @Test
    void writesWaitForAFullHostAlsoAcrossARestart() {
        Scenario scenario = new Scenario(seed, 1, 1);
        Machine full = scenario.replica(0);
        full.disk().setHostFreeBytes(0);
        beginWriteThatWaits(scenario);
        full.kill(SECOND);
        scenario.cluster.runFor(30 * SECOND);
        assertThat(statusOf(scenario, full).phase()).isEqualTo(StoragePoolStatus.Phase.READY);
        assertThat(statusOf(scenario, full).freeBytes()).isZero();

        full.disk().setHostFreeBytes(1L << 30);

        scenario.await("the write is answered", scenario.client()::idle);
        scenario.finish();
        scenario.await("the report", () -> !statusOf(scenario, full).limitedByHost());
    }

    @Test
    void aVolumeIsReadAndDeletedWhileItsHostStaysFull() {
        Scenario scenario = new Scenario(seed, 1, 1);
        Machine full = scenario.replica(0);
        scenario.write(0);
        full.disk().setHostFreeBytes(0);
        beginWriteThatWaits(scenario);
        // Long enough for a label each second to fill the journal many times over.
        scenario.cluster.runFor(20 * MINUTE);
        assertThat(scenario.status().phase()).isEqualTo(BlockVolumeStatus.Phase.HEALTHY);

        Session session = scenario.client().session();
        session.read(0, 1);
        scenario.await("only the write is unanswered", () -> session.inFlight() == 1);
        scenario.admin.delete(scenario.volume);

        scenario.await("the pool is empty", () -> statusOf(scenario, full).usedBytes() == 0);
    }

    private static void beginWriteThatWaits(Scenario scenario) {
        scenario.cluster.runFor(15 * SECOND);
        scenario.beginWrite(5);
        scenario.cluster.runFor(30 * SECOND);
        assertThat(scenario.client().idle()).isFalse();
    }

    private static StoragePoolStatus statusOf(Scenario scenario, Machine machine) {
        return scenario.cluster
                .api
                .etcd
                .pools()
                .get(machine.poolName())
                .orElseThrow()
                .status();
    }

    @Test
    void aReplicaWithRoomAgainRejoinsOneThatIsFull() {
        Scenario scenario = new Scenario(seed, 2, 2);
        Machine first = scenario.replica(0);
        Machine second = scenario.replica(1);
        first.filler.set(true);
        scenario.cluster.runFor(15 * SECOND);
        scenario.write(1);
        second.filler.set(true);
        scenario.cluster.runFor(15 * SECOND);
        scenario.beginWrite(5);
        scenario.cluster.runFor(30 * SECOND);
        assertThat(scenario.client().idle()).isFalse();

        first.filler.set(false);

        scenario.await("the write is answered", scenario.client()::idle);
        second.filler.set(false);
        scenario.finish();
    }

    @Test
    void aNodeThatOnlyTheTargetCannotReachLosesAllItsReplicasInTime() {
        Scenario scenario = new Scenario(seed, 3, 2);
        Machine cutOff = scenario.replica(0);
        for (int i = 0; i < 3; i++) {
            VolumeModel volume =
                    scenario.admin.create(BlockVolumeSpec.of(1 << 20, 2).withPreferredNode(cutOff.name), null);
            scenario.admin.attach(volume, scenario.host);
            scenario.consumers.serve(volume);
        }
        scenario.awaitHealth();
        scenario.write(1);
        scenario.cluster.machines.forEach(machine -> machine.setDiskLatency(SECOND / 20));
        scenario.cluster.network.block(scenario.host.name, cutOff.name, 60 * MINUTE);
        scenario.cluster.model.volumes.forEach(
                volume -> scenario.consumers.client(volume).session().flush());

        scenario.cluster.runFor(5 * MINUTE);
        assertThat(scenario.status().message()).contains("cannot catch up");
        scenario.cluster.runFor(8 * MINUTE);

        assertThat(scenario.cluster.model.volumes)
                .allSatisfy(volume -> assertThat(volume.inSync()).hasSize(2).noneMatch(kept -> kept.machine == cutOff));
        scenario.finish();
    }

    @Test
    void aReplicaWhoseRebuildsKeepFailingIsReplaced() {
        Scenario scenario = new Scenario(seed, 3, 2);
        Machine sick = scenario.replica(0);
        scenario.write(1);
        // It opens promptly, and is late with the first data.
        scenario.world.listen((event, node) -> {
            if (node.equals(sick.name) && (event == ProtocolEvent.COMPARING || event == ProtocolEvent.WRITING)) {
                scenario.cluster.network.openOn(sick.name).forEach(connection -> connection.server.delay(4 * SECOND));
            }
        });
        scenario.write(1);
        assertThat(scenario.inSync(sick)).isFalse();

        scenario.cluster.runFor(5 * MINUTE);
        assertThat(scenario.status().message()).contains("its rebuilds keep failing");
        scenario.cluster.runFor(15 * MINUTE);

        assertThat(scenario.volume.inSync()).hasSize(2).noneMatch(kept -> kept.machine == sick);
        scenario.finish();
    }

    @Test
    void aReplicaThatIsReachedAgainIsNotTimedWhileAnotherIsRebuilt() {
        Scenario scenario = new Scenario(seed, 4, 3);
        List<Machine> cutOff = List.of(scenario.replica(1), scenario.replica(2));
        cutOff.forEach(machine -> scenario.cluster.network.block(scenario.host.name, machine.name, 40 * SECOND));
        scenario.write(1);
        scenario.await("both are found unreachable", () -> setbacks(scenario) == 2);
        // Neither rebuild can end, since that takes a commit.
        scenario.at(
                ProtocolEvent.JOIN_SENT,
                () -> scenario.cluster.network.block(ControlPlane.HOST, scenario.host.name, MINUTE));

        scenario.cluster.await(MINUTE, () -> setbacks(scenario) == 0 ? "" : "one is still timed");

        assertThat(cutOff).anyMatch(machine -> !scenario.inSync(machine));
        scenario.finish();
    }

    private static long setbacks(Scenario scenario) {
        return scenario.status().replicas().stream()
                .filter(replica -> replica.setback() != null)
                .count();
    }

    @Test
    void aDiskThatAnswersOnlyNowAndThenLosesItsReplica() {
        Scenario scenario = new Scenario(seed, 3, 2);
        Machine slow = scenario.replica(0);
        slow.setDiskLatency(4 * MINUTE);
        scenario.write(1);

        scenario.cluster.runFor(15 * MINUTE);

        assertThat(scenario.volume.inSync()).hasSize(2).noneMatch(kept -> kept.machine == slow);
        slow.setDiskLatency(0);
        slow.kill(0);
        scenario.finish();
    }

    @Test
    void aDiskThatHangsTakesItsPoolOfflineUntilItAnswers() {
        Scenario scenario = new Scenario(seed, 2, 2);
        Machine hung = scenario.replica(0);
        Supplier<StoragePoolStatus> pool = () -> scenario.cluster
                .api
                .etcd
                .pools()
                .get(hung.poolName())
                .orElseThrow()
                .status();
        // Once the volume is idle, only the probe can tell.
        scenario.cluster.runFor(MINUTE);
        hung.setDiskLatency(2 * MINUTE);
        scenario.cluster.await(
                10 * MINUTE,
                () -> scenario.status().phase() == BlockVolumeStatus.Phase.DEGRADED ? "" : "it is not degraded");

        assertThat(pool.get().phase()).isEqualTo(StoragePoolStatus.Phase.OFFLINE);
        assertThat(pool.get().message()).contains("has not answered");

        hung.setDiskLatency(0);
        scenario.cluster.await(
                60 * MINUTE, () -> pool.get().phase() == StoragePoolStatus.Phase.READY ? "" : "it is not ready");
        scenario.finish();
    }

    @Test
    void recoveryFindsTheNewestReplicaThoughTheRestoredPlannerGaveItUp() {
        Scenario scenario = new Scenario(seed, 3, 1);
        Machine stale = scenario.replica(0);
        scenario.write(1);
        scenario.cluster.storageMachines().stream()
                .filter(machine -> machine != stale)
                .forEach(machine -> scenario.cluster.network.block(scenario.host.name, machine.name, MINUTE));
        scenario.admin.change(scenario.volume, spec -> spec.withReplicas(2));
        scenario.cluster.runFor(5 * SECOND);
        ReplicaStatus joiner = scenario.status().replicas().getLast();
        Machine newest = scenario.cluster.machine(joiner.node());
        newest.kill(MINUTE);
        scenario.cluster.runFor(50 * SECOND);
        MemoryStore.Backup backup = scenario.cluster.api.etcd.backup();
        scenario.cluster.runFor(15 * MINUTE);
        stale.kill(MINUTE);
        scenario.write(1);

        EtcdLoss loss = new EtcdLoss(scenario.cluster);
        loss.restore(backup);
        scenario.cluster.network.block(newest.name, ControlPlane.HOST, 10 * SECOND);
        scenario.cluster.runFor(30 * SECOND);
        assertThat(scenario.status().tombstones())
                .anyMatch(tombstone -> tombstone.replicaId().equals(joiner.id()));
        stale.startNow();
        loss.recover();

        assertThat(scenario.inSync(newest)).isTrue();
        scenario.finish();
    }
}
