package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;
import static io.stowage.simulator.Stamps.BLOCK;
import static io.stowage.simulator.Stamps.SECTORS_PER_BLOCK;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.resources.local.MemoryStore;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes wrong in the field, scripted on the simulator. Each script runs with several seeds for its timing. */
@ExtendWith(SilentEngine.class)
@ParameterizedClass
@ValueSource(longs = {1, 2})
record ScenariosTest(long seed) {
    private static final long FOR_GOOD = 1_000_000 * SECOND;

    /** Returns the machines in the order of their deaths. Only the last has every write. */
    private static List<Machine> killOneByOne(Stage stage) {
        List<Machine> machines = List.of(stage.replica(0), stage.replica(1), stage.replica(2));
        for (Machine machine : machines) {
            stage.write(1);
            machine.kill(FOR_GOOD);
        }
        return machines;
    }

    @Test
    void staleReplicasThatReturnFirstAreNoSource() {
        Stage stage = new Stage(seed, 3, 3);
        List<Machine> machines = killOneByOne(stage);
        machines.get(0).startNow();
        machines.get(1).startNow();
        stage.beginWrite(2);
        stage.cluster.runFor(120 * SECOND);

        assertThat(stage.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(stage.volume.client.idle()).isFalse();

        machines.get(2).startNow();
        stage.finish();
    }

    @Test
    void salvageSaysWhatIsLostAndServesTheChosenReplica() {
        Stage stage = new Stage(seed, 3, 3);
        List<Machine> machines = killOneByOne(stage);
        machines.get(2).replaceDisk(0);
        machines.forEach(Machine::startNow);
        stage.admin.detach(stage.volume);
        stage.cluster.runFor(30 * SECOND);
        Machine chosen = machines.get(1);

        assertThat(stage.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(Salvage.describe(stage.cluster.api.etcd, stage.volume.name, chosen.name))
                .contains("may be lost");

        Salvage.apply(stage.cluster.api.etcd, stage.volume.name, chosen.name);
        ReplicaModel survivor = chosen.replicas().getFirst();
        stage.volume.become(survivor::valuesOf);
        stage.admin.attach(stage.volume, stage.host);
        stage.finish();
    }

    @Test
    void aNodeThatWasThoughtDeadIsFencedAndCatchesUp() {
        Stage stage = new Stage(seed, 3, 3);
        Machine old = stage.replica(0);
        stage.admin.attach(stage.volume, old);
        stage.awaitHealth();
        stage.write(1);
        Client oldPod = stage.volume.client;
        old.agent.program.freeze(60 * SECOND);
        stage.admin.attach(stage.volume, stage.host);
        stage.await("the new pod runs", () -> stage.volume.client.machine.equals(stage.host));
        stage.write(1);
        // Its node hears of the move only after the write.
        stage.cluster.network.block(ControlPlane.HOST, old.name, 90 * SECOND);
        oldPod.session().write(Stage.GRANULE_SECTORS, SECTORS_PER_BLOCK, false, true);

        assertThat(stage.inSync(old)).isFalse();
        stage.finish();
        assertThat(stage.inSync(old)).isTrue();
        assertThat(oldPod.burst(1)).as("the old export is there").isFalse();
    }

    @Test
    void aSlowReplicaIsDroppedWithinSecondsAndDoesNotFlap() {
        Stage stage = new Stage(seed, 3, 3);
        Machine slow = stage.replica(1);
        slow.setDiskLatency(60 * SECOND);
        long start = stage.world.now();
        stage.write(1);

        assertThat(stage.world.now() - start).isLessThan(5 * SECOND);
        assertThat(stage.inSync(slow)).isFalse();

        slow.setDiskLatency(3 * SECOND);
        for (int second = 0; second < 300; second++) {
            stage.write(second % 4);
            stage.cluster.runFor(SECOND);
        }
        assertThat(stage.world.sights.of(Sight.DROP)).isLessThanOrEqualTo(2);
        slow.setDiskLatency(0);
        slow.kill(0);
        stage.finish();
    }

    @Test
    void theReplicasOfAFailedDiskAreRebuiltElsewhere() {
        Stage stage = new Stage(seed, 4, 3);
        Machine failing = stage.replica(0);
        stage.write(1);
        failing.failDisk();
        stage.write(2);
        stage.await("another replica is in sync", () -> stage.volume.inSync.size() == 3 && !stage.inSync(failing));

        StoragePool pool =
                stage.cluster.api.etcd.pools().get(failing.poolName()).orElseThrow();
        assertThat(pool.status().phase()).isEqualTo(StoragePoolStatus.Phase.FAILED);
        assertThat(pool.takesReplicas()).isFalse();
        failing.mendDisk();
        stage.finish();
    }

    @Test
    void aDiskThatDiesUnderAnIdleVolumeIsReplaced() {
        Stage stage = new Stage(seed, 3, 2);
        Machine failing = stage.replica(0);
        stage.write(1);
        stage.cluster.runFor(200 * SECOND);

        failing.failDisk();
        stage.await("another replica is in sync", () -> stage.volume.inSync.size() == 2 && !stage.inSync(failing));

        failing.mendDisk();
        stage.finish();
    }

    @Test
    void aBadBlockIsReadFromAReplicaWhoseJoinIsUnanswered() {
        Stage stage = new Stage(seed, 2, 2);
        Machine source = stage.replica(0);
        Machine joiner = stage.replica(1);
        stage.write(1);
        stage.cluster.runFor(90 * SECOND);
        boolean[] read = {false};
        stage.at(Moment.JOIN_SENT, () -> {
            stage.cluster.network.block(ControlPlane.HOST, stage.host.name, 5 * SECOND);
            stage.world.scheduler.after(SECOND, () -> {
                Injector injector = new Injector(stage.cluster);
                assertThat(IntStream.range(0, 100).anyMatch(_ -> injector.damageData(source, true)))
                        .isTrue();
                stage.volume.client.session().read(Stage.GRANULE_SECTORS, 1);
                read[0] = true;
            });
        });

        joiner.kill(SECOND);

        stage.await("the read is answered", () -> read[0] && stage.volume.client.idle());
        stage.finish();
    }

    @Test
    void anInterruptedRebuildSendsNothingTwice() {
        int blocks = 12;
        Stage stage = new Stage(seed, 2, 1);
        IntStream.range(0, blocks).forEach(i -> stage.write(2 * i));
        Machine joiner = stage.cluster.storageMachines().stream()
                .filter(machine -> !stage.inSync(machine))
                .findFirst()
                .orElseThrow();
        int[] written = {0};
        stage.world.listen((moment, node) -> {
            if (moment == Moment.WRITING && node.equals(joiner.name) && ++written[0] == blocks / 2) {
                stage.world.scheduler.after(0, () -> stage.host.kill(SECOND));
            }
        });
        stage.admin.change(stage.volume, spec -> spec.withReplicas(2));
        stage.await("the joiner is in sync", () -> stage.inSync(joiner));

        assertThat(written[0]).isEqualTo(blocks);
        assertThat(stage.host.agent.node.status().getRebuildCopiedBytes()).isBetween(1L, blocks / 2L * BLOCK);
        stage.finish();
    }

    @Test
    void aFullPoolPausesOnlyTheWritesThatNeedRoom() {
        Stage stage = new Stage(seed, 1, 1);
        stage.write(1);
        stage.write(2);
        stage.replica(0).ballast.set(true);
        stage.cluster.runFor(15 * SECOND);
        stage.beginWrite(5);
        Session session = stage.volume.client.session();
        session.read(Stage.GRANULE_SECTORS, SECTORS_PER_BLOCK);
        stage.cluster.runFor(30 * SECOND);

        assertThat(session.inFlight()).isEqualTo(1);
        assertThat(stage.status().target().message()).contains("full");
        assertThat(stage.cluster.api.etcd.events())
                .anyMatch(event -> event.reason().equals("PoolFull"));

        session.unmap(2 * Stage.GRANULE_SECTORS, Stage.GRANULE_SECTORS);
        stage.await("the trim has made room for the write", stage.volume.client::idle);
        stage.finish();
    }

    @Test
    void theClusterRecoversUnattendedFromRepeatedPowerCuts() {
        Stage stage = new Stage(seed, 3, 3);
        for (int cut = 0; cut < 10; cut++) {
            stage.volume.client.burst(30);
            stage.cluster.runFor(stage.world.dice.scale(MILLISECOND, SECOND));
            stage.cluster.control.kill(stage.world.dice.scale(SECOND, 10 * SECOND));
            stage.cluster.machines.forEach(machine -> machine.cutPower(stage.world.dice.scale(SECOND, 10 * SECOND)));
            stage.cluster.runFor(stage.world.dice.scale(5 * SECOND, 20 * SECOND));
        }
        stage.finish();

        assertThat(stage.world.sights.of(Sight.ATTACHMENT_FAILED)).isZero();
    }

    @Test
    void anOldBackupOfEtcdHaltsTheVolumeUntilItIsRecovered() {
        Stage stage = new Stage(seed, 2, 2);
        stage.write(1);
        MemoryStore.Backup backup = stage.cluster.api.etcd.backup();
        Machine stale = stage.replica(0);
        stale.kill(FOR_GOOD);
        stage.write(1);
        EtcdLoss loss = new EtcdLoss(stage.cluster);
        loss.restore(backup);
        stale.startNow();
        stage.host.kill(0);
        stage.cluster.runFor(60 * SECOND);

        assertThat(stage.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(stage.status().message()).contains("stowage recover");

        loss.recover();
        assertThat(stage.inSync(stale)).isFalse();
        stage.finish();
    }

    @Test
    void aBackupFromBeforeAnExpansionDoesNotShrinkTheVolume() {
        Stage stage = new Stage(seed, 1, 1);
        VolumeModel volume = stage.admin.create(BlockVolumeSpec.of(1 << 20, 1), null);
        stage.admin.attach(volume, stage.host);
        stage.consumers.serve(volume);
        stage.awaitHealth();
        MemoryStore.Backup backup = stage.cluster.api.etcd.backup();
        stage.admin.change(volume, spec -> spec.withSizeBytes(VolumeModel.SIZE_BYTES_MAX));
        stage.awaitHealth();
        // The target opens the old record before the gateway hears from the replica.
        stage.cluster.network.block(volume.inSync.getFirst().machine.name, ControlPlane.HOST, 10 * SECOND);
        EtcdLoss loss = new EtcdLoss(stage.cluster);
        loss.restore(backup);
        stage.host.kill(0);
        stage.cluster.runFor(20 * SECOND);
        loss.recover();

        assertThat(stage.cluster.resource(volume).status().sizeBytes()).isEqualTo(VolumeModel.SIZE_BYTES_MAX);
        stage.finish();
    }

    @Test
    void recoveryWaitsForPoolsWhoseStatusIsOlderThanTheLoss() {
        Stage stage = new Stage(seed, 2, 2);
        Machine stale = stage.replica(0);
        Machine current = stage.replica(1);
        stale.kill(FOR_GOOD);
        stage.write(1);
        stage.cluster.network.block(current.name, ControlPlane.HOST, 10 * SECOND);
        EtcdLoss loss = new EtcdLoss(stage.cluster);
        loss.empty();
        stale.startNow();
        stage.cluster.runFor(3 * SECOND);

        assertThat(Recovery.run(stage.cluster.api.etcd, false))
                .singleElement()
                .matches(outcome -> !outcome.recovered() && outcome.message().contains(current.poolName()));

        loss.recover();
        stage.admin.attach(stage.volume, stage.host);
        stage.finish();
    }

    @Test
    void aVolumeThatEtcdHasLostComesBackFromThePools() {
        Stage stage = new Stage(seed, 3, 3);
        stage.write(1);
        EtcdLoss loss = new EtcdLoss(stage.cluster);
        loss.empty();
        stage.cluster.runFor(20 * 60 * SECOND);

        assertThat(stage.volume.inSync).allMatch(replica -> replica.mustExist);

        loss.recover();
        stage.admin.attach(stage.volume, stage.host);
        stage.finish();
    }
}
