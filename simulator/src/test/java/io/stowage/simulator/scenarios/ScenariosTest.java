package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.BLOCK;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.resources.local.MemoryStore;
import io.stowage.simulator.faults.EtcdLoss;
import io.stowage.simulator.faults.FaultInjector;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Session;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes wrong in the field, scripted on the simulator. Each script runs with several seeds for its timing. */
@ExtendWith(EngineLogOff.class)
@ParameterizedClass
@ValueSource(longs = {1, 2})
record ScenariosTest(long seed) {
    private static final long FOR_GOOD = 1_000_000 * SECOND;

    /** Returns the machines in the order of their deaths. Only the last has every write. */
    private static List<Machine> killOneByOne(Scenario scenario) {
        List<Machine> machines = List.of(scenario.replica(0), scenario.replica(1), scenario.replica(2));
        for (Machine machine : machines) {
            scenario.write(1);
            machine.kill(FOR_GOOD);
        }
        return machines;
    }

    @Test
    void staleReplicasThatReturnFirstAreNoSource() {
        Scenario scenario = new Scenario(seed, 3, 3);
        List<Machine> machines = killOneByOne(scenario);
        machines.get(0).startNow();
        machines.get(1).startNow();
        scenario.beginWrite(2);
        scenario.cluster.runFor(120 * SECOND);

        assertThat(scenario.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(scenario.client().idle()).isFalse();

        machines.get(2).startNow();
        scenario.finish();
    }

    @Test
    void salvageSaysWhatIsLostAndServesTheChosenReplica() {
        Scenario scenario = new Scenario(seed, 3, 3);
        List<Machine> machines = killOneByOne(scenario);
        machines.get(2).replaceDisk(0);
        machines.forEach(Machine::startNow);
        scenario.admin.detach(scenario.volume);
        scenario.cluster.runFor(30 * SECOND);
        Machine chosen = machines.get(1);

        assertThat(scenario.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(Salvage.describe(scenario.cluster.api.etcd, scenario.volume.name, chosen.name))
                .contains("may be lost");

        Salvage.apply(scenario.cluster.api.etcd, scenario.volume.name, chosen.name);
        ReplicaModel survivor = scenario.cluster.model.replicasOn(chosen).getFirst();
        scenario.volume.resetContent(survivor::valuesOf);
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.finish();
    }

    @Test
    void aNodeThatWasThoughtDeadIsFencedAndCatchesUp() {
        Scenario scenario = new Scenario(seed, 3, 3);
        Machine old = scenario.replica(0);
        scenario.admin.attach(scenario.volume, old);
        scenario.awaitHealth();
        scenario.write(1);
        Client oldPod = scenario.client();
        old.agent().process.freeze(60 * SECOND);
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.await("the new pod runs", () -> scenario.client().machine.equals(scenario.host));
        scenario.write(1);
        // Its node hears of the move only after the write.
        scenario.cluster.network.block(ControlPlane.HOST, old.name, 90 * SECOND);
        oldPod.session().write(Scenario.GRANULE_SECTORS, SECTORS_PER_BLOCK, false, true);

        assertThat(scenario.inSync(old)).isFalse();
        scenario.finish();
        assertThat(scenario.inSync(old)).isTrue();
        assertThat(oldPod.burst(1)).as("the old export is there").isFalse();
    }

    @Test
    void aSlowReplicaIsDroppedWithinSecondsAndDoesNotFlap() {
        Scenario scenario = new Scenario(seed, 3, 3);
        Machine slow = scenario.replica(1);
        slow.setDiskLatency(60 * SECOND);
        long start = scenario.world.now();
        scenario.write(1);

        assertThat(scenario.world.now() - start).isLessThan(5 * SECOND);
        assertThat(scenario.inSync(slow)).isFalse();

        slow.setDiskLatency(3 * SECOND);
        for (int second = 0; second < 300; second++) {
            scenario.write(second % 4);
            scenario.cluster.runFor(SECOND);
        }
        assertThat(scenario.world.coverage.of(Coverage.DROP)).isLessThanOrEqualTo(2);
        slow.setDiskLatency(0);
        slow.kill(0);
        scenario.finish();
    }

    @Test
    void theReplicasOfAFailedDiskAreRebuiltElsewhere() {
        Scenario scenario = new Scenario(seed, 4, 3);
        Machine failing = scenario.replica(0);
        scenario.write(1);
        failing.failDisk();
        scenario.write(2);
        scenario.await(
                "another replica is in sync", () -> scenario.volume.inSync().size() == 3 && !scenario.inSync(failing));

        StoragePool pool =
                scenario.cluster.api.etcd.pools().get(failing.poolName()).orElseThrow();
        assertThat(pool.status().phase()).isEqualTo(StoragePoolStatus.Phase.FAILED);
        assertThat(pool.takesReplicas()).isFalse();
        failing.repairDisk();
        scenario.finish();
    }

    @Test
    void aDiskThatDiesUnderAnIdleVolumeIsReplaced() {
        Scenario scenario = new Scenario(seed, 3, 2);
        Machine failing = scenario.replica(0);
        scenario.write(1);
        scenario.cluster.runFor(200 * SECOND);

        failing.failDisk();
        scenario.await(
                "another replica is in sync", () -> scenario.volume.inSync().size() == 2 && !scenario.inSync(failing));

        failing.repairDisk();
        scenario.finish();
    }

    @Test
    void aBadBlockIsReadFromAReplicaWhoseJoinIsUnanswered() {
        Scenario scenario = new Scenario(seed, 2, 2);
        Machine source = scenario.replica(0);
        Machine joiner = scenario.replica(1);
        scenario.write(1);
        scenario.cluster.runFor(90 * SECOND);
        boolean[] read = {false};
        scenario.at(ProtocolEvent.JOIN_SENT, () -> {
            scenario.cluster.network.block(ControlPlane.HOST, scenario.host.name, 5 * SECOND);
            scenario.world.scheduler.after(SECOND, () -> {
                FaultInjector injector = new FaultInjector(scenario.cluster);
                assertThat(IntStream.range(0, 100).anyMatch(_ -> injector.damageData(source, true)))
                        .isTrue();
                scenario.client().session().read(Scenario.GRANULE_SECTORS, 1);
                read[0] = true;
            });
        });

        joiner.kill(SECOND);

        scenario.await(
                "the read is answered", () -> read[0] && scenario.client().idle());
        scenario.finish();
    }

    @Test
    void anInterruptedRebuildSendsNothingTwice() {
        int blocks = 12;
        Scenario scenario = new Scenario(seed, 2, 1);
        IntStream.range(0, blocks).forEach(i -> scenario.write(2 * i));
        Machine joiner = scenario.cluster.storageMachines().stream()
                .filter(machine -> !scenario.inSync(machine))
                .findFirst()
                .orElseThrow();
        int[] written = {0};
        scenario.world.listen((event, node) -> {
            if (event == ProtocolEvent.WRITING && node.equals(joiner.name) && ++written[0] == blocks / 2) {
                scenario.world.scheduler.after(0, () -> scenario.host.kill(SECOND));
            }
        });
        scenario.admin.change(scenario.volume, spec -> spec.withReplicas(2));
        scenario.await("the joiner is in sync", () -> scenario.inSync(joiner));

        assertThat(written[0]).isEqualTo(blocks);
        assertThat(scenario.host.agent().rebuildCopiedBytes()).isBetween(1L, blocks / 2L * BLOCK);
        scenario.finish();
    }

    @Test
    void aFullPoolPausesOnlyTheWritesThatNeedRoom() {
        Scenario scenario = new Scenario(seed, 1, 1);
        scenario.write(1);
        scenario.write(2);
        scenario.replica(0).filler.set(true);
        scenario.cluster.runFor(15 * SECOND);
        scenario.beginWrite(5);
        Session session = scenario.client().session();
        session.read(Scenario.GRANULE_SECTORS, SECTORS_PER_BLOCK);
        scenario.cluster.runFor(30 * SECOND);

        assertThat(session.inFlight()).isEqualTo(1);
        assertThat(scenario.status().target().message()).contains("full");
        assertThat(scenario.cluster.api.etcd.events())
                .anyMatch(event -> event.reason().equals("PoolFull"));

        session.unmap(2 * Scenario.GRANULE_SECTORS, Scenario.GRANULE_SECTORS);
        scenario.await("the trim has made room for the write", scenario.client()::idle);
        scenario.finish();
    }

    @Test
    void theClusterRecoversUnattendedFromRepeatedPowerCuts() {
        Scenario scenario = new Scenario(seed, 3, 3);
        for (int cut = 0; cut < 10; cut++) {
            scenario.client().burst(30);
            scenario.cluster.runFor(scenario.world.random.logUniform(MILLISECOND, SECOND));
            scenario.cluster.control.kill(scenario.world.random.logUniform(SECOND, 10 * SECOND));
            scenario.cluster.machines.forEach(
                    machine -> machine.cutPower(scenario.world.random.logUniform(SECOND, 10 * SECOND)));
            scenario.cluster.runFor(scenario.world.random.logUniform(5 * SECOND, 20 * SECOND));
        }
        scenario.finish();

        assertThat(scenario.world.coverage.of(Coverage.ATTACHMENT_FAILED)).isZero();
    }

    @Test
    void anOldBackupOfEtcdHaltsTheVolumeUntilItIsRecovered() {
        Scenario scenario = new Scenario(seed, 2, 2);
        scenario.write(1);
        MemoryStore.Backup backup = scenario.cluster.api.etcd.backup();
        Machine stale = scenario.replica(0);
        stale.kill(FOR_GOOD);
        scenario.write(1);
        EtcdLoss loss = new EtcdLoss(scenario.cluster);
        loss.restore(backup);
        stale.startNow();
        scenario.host.kill(0);
        scenario.cluster.runFor(60 * SECOND);

        assertThat(scenario.status().phase()).isEqualTo(BlockVolumeStatus.Phase.FAULTED);
        assertThat(scenario.status().message()).contains("stowage recover");

        loss.recover();
        assertThat(scenario.inSync(stale)).isFalse();
        scenario.finish();
    }

    @Test
    void aBackupFromBeforeAnExpansionDoesNotShrinkTheVolume() {
        Scenario scenario = new Scenario(seed, 1, 1);
        VolumeModel volume = scenario.admin.create(BlockVolumeSpec.of(1 << 20, 1), null);
        scenario.admin.attach(volume, scenario.host);
        scenario.consumers.serve(volume);
        scenario.awaitHealth();
        MemoryStore.Backup backup = scenario.cluster.api.etcd.backup();
        scenario.admin.change(volume, spec -> spec.withSizeBytes(VolumeModel.SIZE_BYTES_MAX));
        scenario.awaitHealth();
        // The target opens the old record before the gateway hears from the replica.
        scenario.cluster.network.block(volume.inSync().getFirst().machine.name, ControlPlane.HOST, 10 * SECOND);
        EtcdLoss loss = new EtcdLoss(scenario.cluster);
        loss.restore(backup);
        scenario.host.kill(0);
        scenario.cluster.runFor(20 * SECOND);
        loss.recover();

        assertThat(scenario.cluster.resource(volume).status().sizeBytes()).isEqualTo(VolumeModel.SIZE_BYTES_MAX);
        scenario.finish();
    }

    @Test
    void recoveryWaitsForPoolsWhoseStatusIsOlderThanTheLoss() {
        Scenario scenario = new Scenario(seed, 2, 2);
        Machine stale = scenario.replica(0);
        Machine current = scenario.replica(1);
        stale.kill(FOR_GOOD);
        scenario.write(1);
        scenario.cluster.network.block(current.name, ControlPlane.HOST, 10 * SECOND);
        EtcdLoss loss = new EtcdLoss(scenario.cluster);
        loss.empty();
        stale.startNow();
        scenario.cluster.runFor(3 * SECOND);

        assertThat(Recovery.run(scenario.cluster.api.etcd, false))
                .singleElement()
                .matches(outcome -> !outcome.recovered() && outcome.message().contains(current.poolName()));

        loss.recover();
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.finish();
    }

    @Test
    void aVolumeThatEtcdHasLostComesBackFromThePools() {
        Scenario scenario = new Scenario(seed, 3, 3);
        scenario.write(1);
        EtcdLoss loss = new EtcdLoss(scenario.cluster);
        loss.empty();
        scenario.cluster.runFor(20 * 60 * SECOND);

        assertThat(scenario.volume.inSync()).allMatch(replica -> replica.mustExist());

        loss.recover();
        scenario.admin.attach(scenario.volume, scenario.host);
        scenario.finish();
    }
}
