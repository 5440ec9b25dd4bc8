package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.sim.SimDisk;
import io.stowage.simulator.backups.BackupScript;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.ControlPlane;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import io.stowage.store.StoredReplica;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Scripts for the races that random faults reach only once in very many seeds. The seed decides their timing. */
public enum Trap {
    /** The absent replica must later learn of the unmap from one that never had the data. */
    JOIN_WHILE_ONE_IS_AWAY(scenario -> {
        Machine source = scenario.replica(0);
        Machine away = scenario.replica(1);
        scenario.write(1);
        scenario.cluster.runFor(5 * SECOND);
        away.kill(60 * SECOND);
        scenario.await("it is dropped", () -> !scenario.inSync(away));
        scenario.client().session().unmap(Scenario.GRANULE_SECTORS, Scenario.GRANULE_SECTORS);
        scenario.await("the unmap is answered", scenario.client()::idle);
        scenario.admin.change(scenario.volume, spec -> spec.withReplicas(3));
        scenario.await(
                "a new replica has joined", () -> scenario.volume.inSync().size() == 2);
        source.kill(120 * SECOND);
    }),

    /** A crash leaves the replicas different, and the next target stops while it is still reconciling them. */
    STOP_DURING_THE_SWEEP(scenario -> {
        scenario.cluster
                .network
                .openOn(scenario.replica(1).name)
                .forEach(connection -> connection.client.delay(5 * SECOND));
        IntStream.range(0, 12).forEach(i -> scenario.beginWrite(2 * i));
        scenario.cluster.runFor(500 * MILLISECOND);
        scenario.host.kill(0);
        // A waiting request makes the sweep go one step at a time.
        scenario.at(ProtocolEvent.COMMIT_SENT, () -> scenario.client().session().flush());
        // Both replicas list the blocks of each range before the sweep reads the first.
        int[] listings = {2 * 12};
        scenario.world.listen((event, _) -> {
            if (event == ProtocolEvent.COMPARING && listings[0]-- == 0) {
                scenario.world.scheduler.after(0, () -> scenario.host.stop(SECOND));
            }
        });
        scenario.cluster.runFor(10 * SECOND);
    }),

    /** The record has the joiner, but the target has not heard so when the joiner dies. */
    JOINER_DIES_DURING_ITS_COMMIT(scenario -> {
        Machine joiner = scenario.replica(1);
        scenario.at(ProtocolEvent.JOIN_SENT, () -> {
            scenario.cluster.network.block(ControlPlane.HOST, scenario.host.name, 5 * SECOND);
            joiner.kill(20 * SECOND);
            scenario.world.scheduler.after(SECOND, () -> scenario.beginWrite(2));
        });
        joiner.kill(SECOND);
        scenario.write(1);
        scenario.cluster.runFor(30 * SECOND);
    }),

    /** The replica restarts after its power cut, before any target has heard that it lost its cache. */
    RESTART_AFTER_A_POWER_CUT(scenario -> {
        Machine machine = scenario.replica(0);
        scenario.write(1);
        scenario.host.kill(20 * SECOND);
        machine.cutPower(0);
        scenario.cluster.runFor(5 * SECOND);
        machine.kill(0);
    }),

    /** An agent is killed while it opens its pool, and the power fails while the next one does. */
    CRASHES_WHILE_OPENING(scenario -> {
        crashWhileOpening(scenario, () -> {});
    }),

    /**
     * As {@link #CRASHES_WHILE_OPENING}, but a power cut garbles a superblock being written. One of the two must
     * survive.
     */
    SUPERBLOCKS_GARBLED_WHILE_OPENING(scenario -> {
        SimDisk disk = scenario.replica(0).disk();
        disk.garbleAtPowerCuts(List.of(0L, disk.sizeBytes() - StoredReplica.BLOCK_BYTES));
        crashWhileOpening(scenario, () -> {});
    }),

    /**
     * As {@link #CRASHES_WHILE_OPENING}, but each power cut takes the first superblock. The other must name a log that
     * still exists.
     */
    NEAR_SUPERBLOCK_LOST_WHILE_OPENING(scenario -> {
        SimDisk disk = scenario.replica(0).disk();
        crashWhileOpening(scenario, () -> disk.writeBlock(0, new byte[StoredReplica.BLOCK_BYTES]));
    }),

    /** The power fails during an overwrite in a region whose mark had cleared. */
    POWER_CUT_DURING_AN_OVERWRITE(scenario -> {
        Machine machine = scenario.replica(0);
        scenario.write(1);
        scenario.cluster.runFor(150 * SECOND);
        machine.setDiskLatency(5 * MILLISECOND);
        long nanos = scenario.world.random.logUniform(2 * MILLISECOND, 40 * MILLISECOND);
        scenario.at(ProtocolEvent.WRITING, () -> scenario.world.scheduler.after(nanos, () -> machine.cutPower(0)));
        scenario.write(1);
        scenario.cluster.runFor(SECOND);
    }),

    /** The power fails while a replica is being freed, so that it may come back. */
    POWER_CUT_DURING_A_DELETION(scenario -> {
        List<Machine> machines = List.of(scenario.replica(0), scenario.replica(1));
        scenario.write(1);
        machines.forEach(machine -> machine.setDiskLatency(MILLISECOND));
        scenario.cluster.runFor(90 * SECOND);
        long nanos = scenario.world.random.between(0, 4_000) * MICROSECOND;
        scenario.at(
                ProtocolEvent.REPLICA_DELETING,
                () -> scenario.world.scheduler.after(nanos, () -> machines.forEach(machine -> machine.cutPower(0))));
        scenario.admin.change(scenario.volume, spec -> spec.withReplicas(1));
        scenario.cluster.runFor(10 * SECOND);
    }),

    /** A write reaches one replica between a flush and the clearing of marks, and then the target dies. */
    WRITE_BEFORE_MARKS_CLEAR(scenario -> {
        Runnable race = () -> {
            scenario.cluster
                    .network
                    .openOn(scenario.replica(1).name)
                    .forEach(connection -> connection.client.delay(5 * SECOND));
            scenario.beginWrite(2);
            scenario.world.scheduler.after(500 * MILLISECOND, () -> scenario.host.kill(0));
        };
        scenario.at(ProtocolEvent.MARK_WINDOW_OPENED, () -> scenario.at(ProtocolEvent.FLUSHING, race));
        scenario.write(1);
        scenario.cluster.runFor(10 * SECOND);
    }),

    /** The power fails while the first write to a region is on its way to the disk, or just after. */
    POWER_CUTS_DURING_FIRST_WRITES(scenario -> {
        Machine machine = scenario.replica(0);
        machine.setDiskLatency(5 * MILLISECOND);
        for (int granule = 0; granule < VolumeModel.SIZE_BYTES_MAX / StoredReplica.GRANULE_BYTES; granule += 4) {
            long nanos = scenario.world.random.logUniform(3 * MILLISECOND, 70 * MILLISECOND);
            scenario.at(ProtocolEvent.WRITING, () -> scenario.world.scheduler.after(nanos, () -> machine.cutPower(0)));
            // With FUA, the write also makes its place durable in the journal.
            scenario.client()
                    .session()
                    .write(granule * Scenario.GRANULE_SECTORS, SECTORS_PER_BLOCK, false, granule % 8 == 0);
            scenario.cluster.runFor(SECOND);
            scenario.awaitHealth();
        }
    }),

    /** The survivor loses power as the drop is committed, while the dropped replica still has the write. */
    POWER_CUT_AT_A_DROP(scenario -> {
        Machine survivor = scenario.replica(0);
        scenario.write(1);
        scenario.at(ProtocolEvent.COMMIT_APPLIED, () -> survivor.cutPower(SECOND));
        scenario.replica(1).kill(10 * SECOND);
        scenario.cluster.runFor(30 * SECOND);
    }),

    PUT_BACK_AS_MARKS_CLEAR(EarlierCopyScripts::putBackAsMarksClear),
    PUT_BACK_RIGHT_AFTER_A_WRITE(EarlierCopyScripts::putBackRightAfterAWrite),
    PUT_BACK_WHILE_AWAY(EarlierCopyScripts::putBackWhileAway),
    PUT_BACK_ALL(EarlierCopyScripts::putBackAll),
    PUT_BACK_ALL_AFTER_AN_ATTACH(EarlierCopyScripts::putBackAllAfterAnAttach),
    PUT_BACK_ALL_AFTER_A_SNAPSHOT(EarlierCopyScripts::putBackAllAfterASnapshot),
    PUT_BACK_THE_SURVIVOR(EarlierCopyScripts::putBackTheSurvivor),
    PUT_BACK_UNDER_THE_AGENT(EarlierCopyScripts::putBackUnderTheAgent),
    RESUME_THE_TARGET(EarlierCopyScripts::resumeTheTarget),
    RESUME_THE_TARGET_AT_THE_SAME_EPOCH(EarlierCopyScripts::resumeTheTargetAtTheSameEpoch),
    RAISE_DURING_A_SLOW_COMMIT(EarlierCopyScripts::raiseDuringASlowCommit),
    REACH_THE_SNAPSHOT_LIMIT(SnapshotSpaceScripts::reachTheLimit),
    SHARE_AN_OLD_SNAPSHOT(SnapshotSpaceScripts::shareAnOldSnapshot),
    OVERLAPPING_GROUPS(GroupScripts::overlap),
    GROUPS_UNDER_FAULTS(GroupScripts::underFaults),
    GROUP_LOSES_THE_CONTROL_PLANE(GroupScripts::loseTheControlPlane),
    GROUP_MEMBER_TOO_LATE(GroupScripts::takeOneTooLate),
    KILL_AT_A_RELEASE(GroupScripts::killAtTheRelease),
    INTERRUPTED_FREEZES(GroupScripts::interruptFreezes),
    DISCARD_WHILE_ONE_IS_AWAY(LimitScripts::discardWhileOneIsAway),
    SNAPSHOTS_WHILE_ONE_IS_AWAY(RebuildScripts::snapshotsWhileOneIsAway),
    SNAPSHOT_DURING_A_REBUILD(RebuildScripts::snapshotDuringARebuild),
    SOURCE_DIES_WHILE_IT_LISTS(RebuildScripts::sourceDiesWhileItLists),
    DISCARD_BEFORE_A_CRASH(LimitScripts::discardBeforeACrash),
    SCRUB_WITH_LITTLE_MEMORY(LimitScripts::scrubWithLittleMemory),
    REVERT_WHILE_ONE_IS_AWAY(RevertScripts::copyWhileOneIsAway),
    REVERT_OVER_A_COPY(RevertScripts::revertOverACopy),
    REVERT_BELOW_MIN_REPLICAS(RevertScripts::revertBelowMinReplicas),
    REVERT_MISSED_FOR_GOOD(RevertScripts::missARevertAndItsSnapshot),
    REVERT_MISSED_IN_A_FULL_POOL(RevertScripts::missARevertInAFullPool),
    CRASH_DURING_A_REVERT(RevertScripts::crashDuringARevert),
    DROP_DURING_A_REVERT(RevertScripts::dropDuringARevert),
    ATTACH_AFTER_A_REVERT(RevertScripts::attachAfterARevert),
    DRAIN_WITHIN_A_NODE(MoveScripts::drainWithinANodeWhileOneIsAway),
    REPLACEMENT_DIES(MoveScripts::replacementDiesAsTheSourceRetires),
    REPAIR_DURING_A_MOVE(MoveScripts::repairDuringAMove),
    RESTORE_OUT_OF_FULL_POOLS(MoveScripts::restoreOutOfFullPools),
    FLOOD_A_PAUSED_VOLUME(LimitScripts::floodAPausedVolume),
    HANG_THE_LOCAL_DISK(LimitScripts::hangTheLocalDisk),
    JUMP_THE_CLOCK_WHILE_ONE_IS_AWAY(LimitScripts::jumpTheClockWhileOneIsAway),
    BACKUPS(scenario -> new BackupScript(scenario.cluster, scenario.admin, scenario.consumers, scenario.volume).run()),
    PARITY_BACKUPS(
            ParityScripts::scenario,
            scenario -> new BackupScript(scenario.cluster, scenario.admin, scenario.consumers, scenario.volume).run()),
    LOSE_NODES_IN_A_FOLD(
            ParityScripts::scenario, scenario -> ParityScripts.of(scenario).loseNodesInAFold()),
    LOSE_NODES_IN_AN_UNMAP(
            ParityScripts::scenario, scenario -> ParityScripts.of(scenario).loseNodesInAnUnmap()),
    A_SHARD_STAYS_FULL(
            ParityScripts::scenario, scenario -> ParityScripts.of(scenario).keepAShardFull()),
    READ_FROM_A_REPLACED_TARGET(SharingScripts::scenario, SharingScripts::readFromAReplacedTarget),
    WRITE_ON_A_BROKEN_STREAM(SharingScripts::scenario, SharingScripts::writeOnABrokenStream),
    KEY_WITHOUT_A_CONTROL_PLANE(SharingScripts::scenario, SharingScripts::registerWithoutAControlPlane),
    READ_FROM_A_RESUMED_TARGET(SharingScripts::scenario, SharingScripts::readFromAResumedTarget);

    private static final int CRASHES = 60;

    @SuppressWarnings("ImmutableEnumChecker") // A script keeps no state.
    private final Consumer<Scenario> script;

    @SuppressWarnings("ImmutableEnumChecker") // Nor does this.
    private final Function<World, Scenario> setUp;

    Trap(Consumer<Scenario> script) {
        this(world -> new Scenario(world, 3, 2), script);
    }

    Trap(Function<World, Scenario> setUp, Consumer<Scenario> script) {
        this.setUp = setUp;
        this.script = script;
    }

    private static void crashWhileOpening(Scenario scenario, Runnable afterPowerCut) {
        Machine machine = scenario.replica(0);
        scenario.write(1);
        machine.setDiskLatency(MILLISECOND);
        Runnable powerCut = () -> {
            machine.cutPower(0);
            afterPowerCut.run();
        };
        int[] crashes = {0};
        scenario.world.listen((event, _) -> {
            if (event == ProtocolEvent.POOL_OPENING && crashes[0]++ < CRASHES) {
                Runnable crash = crashes[0] % 2 == 1 ? () -> machine.kill(0) : powerCut;
                scenario.world.scheduler.after(scenario.world.random.between(5_000, 30_000) * MICROSECOND, crash);
            }
        });
        machine.kill(0);
        scenario.await("the crashes are over", () -> crashes[0] > CRASHES);
    }

    /** Throws at the first violation. */
    public void run(World world) {
        Scenario scenario = setUp.apply(world);
        script.accept(scenario);
        scenario.finish();
    }
}
