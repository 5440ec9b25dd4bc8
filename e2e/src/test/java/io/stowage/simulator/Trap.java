package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MICROSECOND;
import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;
import static io.stowage.simulator.Stamps.SECTORS_PER_BLOCK;

import io.stowage.sim.SimDisk;
import io.stowage.store.StoredReplica;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Scripts for the races that random faults reach only once in very many seeds. The seed decides their timing. */
enum Trap {
    /** The absent replica must later learn of the unmap from one that never had the data. */
    JOIN_WHILE_ONE_IS_AWAY(stage -> {
        Machine source = stage.replica(0);
        Machine away = stage.replica(1);
        stage.write(1);
        stage.cluster.runFor(5 * SECOND);
        away.kill(60 * SECOND);
        stage.await("it is dropped", () -> !stage.inSync(away));
        stage.volume.client.session().unmap(Stage.GRANULE_SECTORS, Stage.GRANULE_SECTORS);
        stage.await("the unmap is answered", stage.volume.client::idle);
        stage.admin.change(stage.volume, spec -> spec.withReplicas(3));
        stage.await("a new replica has joined", () -> stage.volume.inSync.size() == 2);
        source.kill(120 * SECOND);
    }),

    /** A crash leaves the replicas different, and the next target stops while it is still reconciling them. */
    STOP_DURING_THE_SWEEP(stage -> {
        stage.cluster.network.openOn(stage.replica(1).name).forEach(line -> line.client.delay(5 * SECOND));
        IntStream.range(0, 12).forEach(i -> stage.beginWrite(2 * i));
        stage.cluster.runFor(500 * MILLISECOND);
        stage.host.kill(0);
        // A waiting request makes the sweep go one step at a time.
        stage.at(Moment.COMMIT_SENT, () -> stage.volume.client.session().flush());
        stage.at(Moment.COMPARING, () -> stage.host.stop(SECOND));
        stage.cluster.runFor(10 * SECOND);
    }),

    /** The record has the joiner, but the target has not heard so when the joiner dies. */
    JOINER_DIES_DURING_ITS_COMMIT(stage -> {
        Machine joiner = stage.replica(1);
        stage.at(Moment.JOIN_SENT, () -> {
            stage.cluster.network.block(ControlPlane.HOST, stage.host.name, 5 * SECOND);
            joiner.kill(20 * SECOND);
            stage.world.scheduler.after(SECOND, () -> stage.beginWrite(2));
        });
        joiner.kill(SECOND);
        stage.write(1);
        stage.cluster.runFor(30 * SECOND);
    }),

    /** The replica restarts after its power cut, before any target has heard that it lost its cache. */
    RESTART_AFTER_A_POWER_CUT(stage -> {
        Machine machine = stage.replica(0);
        stage.write(1);
        stage.host.kill(20 * SECOND);
        machine.cutPower(0);
        stage.cluster.runFor(5 * SECOND);
        machine.kill(0);
    }),

    /** An agent is killed while it opens its pool, and the power fails while the next one does. */
    CRASHES_WHILE_OPENING(stage -> {
        crashWhileOpening(stage, () -> {});
    }),

    /** The same on a disk that garbles a superblock which it is writing. One of the two must always be left. */
    SUPERBLOCKS_GARBLED_WHILE_OPENING(stage -> {
        SimDisk disk = stage.replica(0).disk();
        disk.garbleAtPowerCuts(List.of(0L, disk.sizeBytes() - StoredReplica.BLOCK_BYTES));
        crashWhileOpening(stage, () -> {});
    }),

    /** The same, and each power cut takes the near superblock. The far one must name a log that is still there. */
    NEAR_SUPERBLOCK_LOST_WHILE_OPENING(stage -> {
        SimDisk disk = stage.replica(0).disk();
        crashWhileOpening(stage, () -> disk.writeBlock(0, new byte[StoredReplica.BLOCK_BYTES]));
    }),

    /** The power fails during an overwrite in a region whose mark had cleared. */
    POWER_CUT_DURING_AN_OVERWRITE(stage -> {
        Machine machine = stage.replica(0);
        stage.write(1);
        stage.cluster.runFor(150 * SECOND);
        machine.setDiskLatency(5 * MILLISECOND);
        long nanos = stage.world.dice.scale(2 * MILLISECOND, 40 * MILLISECOND);
        stage.at(Moment.WRITING, () -> stage.world.scheduler.after(nanos, () -> machine.cutPower(0)));
        stage.write(1);
        stage.cluster.runFor(SECOND);
    }),

    /** The power fails while a replica is being freed, so that it may come back. */
    POWER_CUT_DURING_A_DELETION(stage -> {
        List<Machine> machines = List.of(stage.replica(0), stage.replica(1));
        stage.write(1);
        machines.forEach(machine -> machine.setDiskLatency(MILLISECOND));
        stage.cluster.runFor(90 * SECOND);
        long nanos = stage.world.dice.between(0, 4_000) * MICROSECOND;
        stage.at(
                Moment.REPLICA_DELETING,
                () -> stage.world.scheduler.after(nanos, () -> machines.forEach(machine -> machine.cutPower(0))));
        stage.admin.change(stage.volume, spec -> spec.withReplicas(1));
        stage.cluster.runFor(10 * SECOND);
    }),

    /** A write reaches one replica between a flush and the clearing of marks, and then the target dies. */
    WRITE_BEFORE_MARKS_CLEAR(stage -> {
        Runnable race = () -> {
            stage.cluster.network.openOn(stage.replica(1).name).forEach(line -> line.client.delay(5 * SECOND));
            stage.beginWrite(2);
            stage.world.scheduler.after(500 * MILLISECOND, () -> stage.host.kill(0));
        };
        stage.at(Moment.MARK_WINDOW_OPENED, () -> stage.at(Moment.FLUSHING, race));
        stage.write(1);
        stage.cluster.runFor(10 * SECOND);
    }),

    /** The power fails while the first write to a region is on its way to the disk, or just after. */
    POWER_CUTS_DURING_FIRST_WRITES(stage -> {
        Machine machine = stage.replica(0);
        machine.setDiskLatency(5 * MILLISECOND);
        for (int granule = 0; granule < VolumeModel.SIZE_BYTES_MAX / StoredReplica.GRANULE_BYTES; granule += 4) {
            long nanos = stage.world.dice.scale(3 * MILLISECOND, 70 * MILLISECOND);
            stage.at(Moment.WRITING, () -> stage.world.scheduler.after(nanos, () -> machine.cutPower(0)));
            // With FUA, the write goes on to commit its extent.
            stage.volume
                    .client
                    .session()
                    .write(granule * Stage.GRANULE_SECTORS, SECTORS_PER_BLOCK, false, granule % 8 == 0);
            stage.cluster.runFor(SECOND);
            stage.awaitHealth();
        }
    }),

    /** The survivor loses power as the drop is committed, while the dropped replica still has the write. */
    POWER_CUT_AT_A_DROP(stage -> {
        Machine survivor = stage.replica(0);
        stage.write(1);
        stage.at(Moment.COMMIT_APPLIED, () -> survivor.cutPower(SECOND));
        stage.replica(1).kill(10 * SECOND);
        stage.cluster.runFor(30 * SECOND);
    }),

    PUT_BACK_AS_MARKS_CLEAR(PastScripts::putBackAsMarksClear),
    PUT_BACK_RIGHT_AFTER_A_WRITE(PastScripts::putBackRightAfterAWrite),
    PUT_BACK_WHILE_AWAY(PastScripts::putBackWhileAway),
    PUT_BACK_ALL(PastScripts::putBackAll),
    PUT_BACK_ALL_AFTER_AN_ATTACH(PastScripts::putBackAllAfterAnAttach),
    PUT_BACK_ALL_AFTER_A_SNAPSHOT(PastScripts::putBackAllAfterASnapshot),
    PUT_BACK_THE_SURVIVOR(PastScripts::putBackTheSurvivor),
    PUT_BACK_UNDER_THE_AGENT(PastScripts::putBackUnderTheAgent),
    RESUME_THE_TARGET(PastScripts::resumeTheTarget),
    RESUME_THE_TARGET_AT_THE_SAME_EPOCH(PastScripts::resumeTheTargetAtTheSameEpoch),
    RAISE_DURING_A_SLOW_COMMIT(PastScripts::raiseDuringASlowCommit),
    DISCARD_WHILE_ONE_IS_AWAY(LimitScripts::discardWhileOneIsAway),
    DISCARD_BEFORE_A_CRASH(LimitScripts::discardBeforeACrash),
    SCRUB_WITH_LITTLE_MEMORY(LimitScripts::scrubWithLittleMemory),
    REVERT_WHILE_ONE_IS_AWAY(LimitScripts::revertWhileOneIsAway),
    FLOOD_A_PAUSED_VOLUME(LimitScripts::floodAPausedVolume),
    HANG_THE_LOCAL_DISK(LimitScripts::hangTheLocalDisk),
    JUMP_THE_CLOCK_WHILE_ONE_IS_AWAY(LimitScripts::jumpTheClockWhileOneIsAway);

    private static final int CRASHES = 60;

    @SuppressWarnings("ImmutableEnumChecker") // A script keeps no state.
    private final Consumer<Stage> script;

    Trap(Consumer<Stage> script) {
        this.script = script;
    }

    private static void crashWhileOpening(Stage stage, Runnable afterPowerCut) {
        Machine machine = stage.replica(0);
        stage.write(1);
        machine.setDiskLatency(MILLISECOND);
        Runnable powerCut = () -> {
            machine.cutPower(0);
            afterPowerCut.run();
        };
        int[] crashes = {0};
        stage.world.listen((moment, _) -> {
            if (moment == Moment.POOL_OPENING && crashes[0]++ < CRASHES) {
                Runnable crash = crashes[0] % 2 == 1 ? () -> machine.kill(0) : powerCut;
                stage.world.scheduler.after(stage.world.dice.between(5_000, 30_000) * MICROSECOND, crash);
            }
        });
        machine.kill(0);
        stage.await("the crashes are over", () -> crashes[0] > CRASHES);
    }

    /** Throws at the first violation. */
    void run(World world) {
        Stage stage = new Stage(world, 3, 2);
        script.accept(stage);
        stage.finish();
    }
}
