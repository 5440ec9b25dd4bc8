package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.resources.local.MemoryStore;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Healing goes on although something stands in its way, and only a replica that gets nowhere is given up. */
@ExtendWith(SilentEngine.class)
@ParameterizedClass
@ValueSource(longs = {1, 2})
record HealingScenariosTest(long seed) {
    private static final long MINUTE = 60 * SECOND;

    @Test
    void aFullPoolIsDrainedPastTheWritesThatWaitForRoom() {
        Stage stage = new Stage(seed, 2, 1);
        Machine full = stage.replica(0);
        stage.write(1);
        full.ballast.set(true);
        stage.cluster.runFor(15 * SECOND);
        stage.beginWrite(5);
        stage.beginWrite(5);
        stage.cluster.runFor(30 * SECOND);
        assertThat(stage.volume.client.idle()).isFalse();

        stage.admin.change(full, spec -> spec.withDrain(true));

        stage.await("the writes are answered", stage.volume.client::idle);
        stage.finish();
        assertThat(stage.inSync(full)).isFalse();
    }

    @Test
    void aReplicaWithRoomAgainRejoinsOneThatIsFull() {
        Stage stage = new Stage(seed, 2, 2);
        Machine first = stage.replica(0);
        Machine second = stage.replica(1);
        first.ballast.set(true);
        stage.cluster.runFor(15 * SECOND);
        stage.write(1);
        second.ballast.set(true);
        stage.cluster.runFor(15 * SECOND);
        stage.beginWrite(5);
        stage.cluster.runFor(30 * SECOND);
        assertThat(stage.volume.client.idle()).isFalse();

        first.ballast.set(false);

        stage.await("the write is answered", stage.volume.client::idle);
        second.ballast.set(false);
        stage.finish();
    }

    @Test
    void aNodeThatOnlyTheTargetCannotReachLosesAllItsReplicasInTime() {
        Stage stage = new Stage(seed, 3, 2);
        Machine cutOff = stage.replica(0);
        for (int i = 0; i < 3; i++) {
            VolumeModel volume =
                    stage.admin.create(BlockVolumeSpec.of(1 << 20, 2).withPreferredNode(cutOff.name), null);
            stage.admin.attach(volume, stage.host);
            stage.consumers.serve(volume);
        }
        stage.awaitHealth();
        stage.write(1);
        stage.cluster.machines.forEach(machine -> machine.setDiskLatency(SECOND / 20));
        stage.cluster.network.block(stage.host.name, cutOff.name, 60 * MINUTE);
        stage.cluster.model.volumes.forEach(volume -> volume.client.session().flush());

        stage.cluster.runFor(5 * MINUTE);
        assertThat(stage.status().message()).contains("cannot catch up");
        stage.cluster.runFor(8 * MINUTE);

        assertThat(stage.cluster.model.volumes)
                .allSatisfy(volume -> assertThat(volume.inSync).hasSize(2).noneMatch(kept -> kept.machine == cutOff));
        stage.finish();
    }

    @Test
    void aReplicaWhoseRebuildsKeepFailingIsReplaced() {
        Stage stage = new Stage(seed, 3, 2);
        Machine sick = stage.replica(0);
        stage.write(1);
        // It opens promptly, and is late with the first data.
        stage.world.listen((moment, node) -> {
            if (node.equals(sick.name) && (moment == Moment.COMPARING || moment == Moment.WRITING)) {
                stage.cluster.network.openOn(sick.name).forEach(line -> line.server.delay(4 * SECOND));
            }
        });
        stage.write(1);
        assertThat(stage.inSync(sick)).isFalse();

        stage.cluster.runFor(5 * MINUTE);
        assertThat(stage.status().message()).contains("its rebuilds keep failing");
        stage.cluster.runFor(15 * MINUTE);

        assertThat(stage.volume.inSync).hasSize(2).noneMatch(kept -> kept.machine == sick);
        stage.finish();
    }

    @Test
    void aReplicaThatIsReachedAgainIsNotTimedWhileAnotherIsRebuilt() {
        Stage stage = new Stage(seed, 4, 3);
        List<Machine> cutOff = List.of(stage.replica(1), stage.replica(2));
        cutOff.forEach(machine -> stage.cluster.network.block(stage.host.name, machine.name, 40 * SECOND));
        stage.write(1);
        stage.await("both are found unreachable", () -> setbacks(stage) == 2);
        // Neither rebuild can end, since that takes a commit.
        stage.at(Moment.JOIN_SENT, () -> stage.cluster.network.block(ControlPlane.HOST, stage.host.name, MINUTE));

        stage.cluster.await(MINUTE, () -> setbacks(stage) == 0 ? "" : "one is still timed");

        assertThat(cutOff).anyMatch(machine -> !stage.inSync(machine));
        stage.finish();
    }

    private static long setbacks(Stage stage) {
        return stage.status().replicas().stream()
                .filter(replica -> replica.setback() != null)
                .count();
    }

    @Test
    void aDiskThatAnswersOnlyNowAndThenLosesItsReplica() {
        Stage stage = new Stage(seed, 3, 2);
        Machine slow = stage.replica(0);
        slow.setDiskLatency(4 * MINUTE);
        stage.write(1);

        stage.cluster.runFor(15 * MINUTE);

        assertThat(stage.volume.inSync).hasSize(2).noneMatch(kept -> kept.machine == slow);
        slow.setDiskLatency(0);
        slow.kill(0);
        stage.finish();
    }

    @Test
    void aDiskThatHangsTakesItsPoolOfflineUntilItAnswers() {
        Stage stage = new Stage(seed, 2, 2);
        Machine hung = stage.replica(0);
        Supplier<StoragePoolStatus> pool = () -> stage.cluster
                .api
                .etcd
                .pools()
                .get(hung.poolName())
                .orElseThrow()
                .status();
        // Once the volume is idle, only the probe can tell.
        stage.cluster.runFor(MINUTE);
        hung.setDiskLatency(2 * MINUTE);
        stage.cluster.await(
                10 * MINUTE,
                () -> stage.status().phase() == BlockVolumeStatus.Phase.DEGRADED ? "" : "it is not degraded");

        assertThat(pool.get().phase()).isEqualTo(StoragePoolStatus.Phase.OFFLINE);
        assertThat(pool.get().message()).contains("has not answered");

        hung.setDiskLatency(0);
        stage.cluster.await(
                60 * MINUTE, () -> pool.get().phase() == StoragePoolStatus.Phase.READY ? "" : "it is not ready");
        stage.finish();
    }

    @Test
    void recoveryFindsTheNewestReplicaThoughTheRestoredPlannerGaveItUp() {
        Stage stage = new Stage(seed, 3, 1);
        Machine stale = stage.replica(0);
        stage.write(1);
        stage.cluster.storageMachines().stream()
                .filter(machine -> machine != stale)
                .forEach(machine -> stage.cluster.network.block(stage.host.name, machine.name, MINUTE));
        stage.admin.change(stage.volume, spec -> spec.withReplicas(2));
        stage.cluster.runFor(5 * SECOND);
        ReplicaStatus joiner = stage.status().replicas().getLast();
        Machine newest = stage.cluster.machine(joiner.node());
        newest.kill(MINUTE);
        stage.cluster.runFor(50 * SECOND);
        MemoryStore.Backup backup = stage.cluster.api.etcd.backup();
        stage.cluster.runFor(15 * MINUTE);
        stale.kill(MINUTE);
        stage.write(1);

        EtcdLoss loss = new EtcdLoss(stage.cluster);
        loss.restore(backup);
        stage.cluster.network.block(newest.name, ControlPlane.HOST, 10 * SECOND);
        stage.cluster.runFor(30 * SECOND);
        assertThat(stage.status().tombstones())
                .anyMatch(tombstone -> tombstone.replicaId().equals(joiner.id()));
        stale.startNow();
        loss.recover();

        assertThat(stage.inSync(newest)).isTrue();
        stage.finish();
    }
}
