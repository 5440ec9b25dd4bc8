package io.stowage.simulator.snapshots;

import static io.stowage.simulator.snapshots.ClusterWithoutPlanner.UNTIL_STARTED;
import static io.stowage.simulator.snapshots.Contents.BLOCK;
import static io.stowage.simulator.snapshots.Contents.PAGE;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.simulator.scenarios.EngineLogOff;
import io.stowage.simulator.world.Machine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded mixes of all operations, with kills and power cuts that strike in the middle of them. */
@ExtendWith(EngineLogOff.class)
class SnapshotFaultsTest {
    private static final int STEPS = 40;
    private static final int SNAPSHOTS_MAX = 5;
    private static final int SECTOR = 512;

    private ClusterWithoutPlanner cluster;
    private ScriptedVolume volume;
    private Random random;
    private Machine spared;
    private int faultsUnderWay;
    private boolean powerCutSinceHealthy;

    static LongStream seeds() {
        return LongStream.range(Long.getLong("stowage.firstSnapshotSeed", 0), Long.MAX_VALUE)
                .limit(Long.getLong("stowage.snapshotSeeds", 20));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyReplicaEndsWithEverySnapshot(long seed) {
        cluster = new ClusterWithoutPlanner(seed, 24 << 20);
        random = cluster.random;
        volume = ScriptedVolume.create(cluster, 8 * PAGE, cluster.machines.get(0), cluster.machines.get(1));
        int joinAt = random.nextInt(STEPS);
        for (int step = 0; step < STEPS; step++) {
            if (step == joinAt) {
                cluster.await("quiet", () -> faultsUnderWay == 0);
                cluster.awaitPools();
                volume.addBlankReplica(cluster.machines.get(2));
            }
            if (random.nextInt(3) == 0) {
                scheduleFault();
            }
            act();
        }
        settle();
        for (String snapshot : volume.snapshotContents.keySet()) {
            int size = volume.snapshotContents.get(snapshot).length;
            Contents.verify(volume.cloneOn(cluster.machines.get(random.nextInt(3)), snapshot, size));
        }
    }

    private void act() {
        List<String> snapshots = List.copyOf(volume.snapshotContents.keySet());
        String any = snapshots.isEmpty() ? "" : snapshots.get(random.nextInt(snapshots.size()));
        switch (random.nextInt(12)) {
            case 0, 1, 2, 3 -> {
                if (snapshots.size() == SNAPSHOTS_MAX) {
                    volume.deleteSnapshot(any);
                }
                snapshotUnderLoad();
            }
            case 4 -> volume.deleteSnapshot(snapshots.isEmpty() ? volume.requestSnapshot() : any);
            case 5 -> volume.revert(any);
            case 6 -> volume.grow(volume.content.length + BLOCK * (1 + random.nextInt(24)));
            case 7 -> assertThat(volume.scrub().unrecoverableBlocks()).isZero();
            case 8 -> awaitRebuild();
            case 9 -> settle();
            default -> IntStream.range(0, 5).forEach(_ -> change());
        }
    }

    /** So that the next step runs into it. */
    private void awaitRebuild() {
        cluster.await("a rebuild", () -> volume.healthy() || volume.rebuilding());
    }

    private void settle() {
        cluster.await("quiet", () -> faultsUnderWay == 0);
        Contents.verify(volume);
        powerCutSinceHealthy = false;
    }

    private void change() {
        int sectors = volume.content.length / SECTOR;
        int length = SECTOR * (1 + random.nextInt(random.nextBoolean() ? 16 : 3 * PAGE / SECTOR));
        int offset = SECTOR * random.nextInt(sectors - length / SECTOR + 1);
        if (random.nextInt(4) == 0) {
            Contents.unmap(volume, offset, length);
        } else {
            Contents.write(volume, offset, length);
        }
    }

    /** The snapshot must be the volume at one instant: after some change, with at most the next one partly done. */
    private void snapshotUnderLoad() {
        List<byte[]> states = new ArrayList<>(List.of(volume.content.clone()));
        String id = volume.requestSnapshot();
        while (!volume.taken(id) && states.size() < 20) {
            change();
            states.add(volume.content.clone());
        }
        states.add(states.getLast());
        volume.awaitSnapshot(id);
        cluster.await("a replica to read", () -> readable() != null);
        byte[] found = Arrays.copyOf(readUndisturbed(id), volume.content.length);
        assertThat(IntStream.range(1, states.size()).anyMatch(i -> isBetween(found, states.get(i - 1), states.get(i))))
                .as("the snapshot is the volume at some instant")
                .isTrue();
        volume.snapshotContents.put(id, found);
    }

    private Machine readable() {
        return volume.inSyncNodes().stream()
                .filter(node -> node.pool() != null)
                .findFirst()
                .orElse(null);
    }

    private byte[] readUndisturbed(String snapshotId) {
        spared = readable();
        byte[] found = Contents.readSnapshot(volume, spared, snapshotId);
        spared = null;
        return found;
    }

    private static boolean isBetween(byte[] found, byte[] before, byte[] after) {
        return IntStream.iterate(0, at -> at < found.length, at -> at + SECTOR)
                .allMatch(at -> Arrays.equals(found, at, at + SECTOR, before, at, at + SECTOR)
                        || Arrays.equals(found, at, at + SECTOR, after, at, at + SECTOR));
    }

    private void scheduleFault() {
        Machine node = cluster.machines.get(random.nextInt(3));
        long outageNanos = random.nextInt(random.nextBoolean() ? 20 : 5000) * MILLISECOND;
        faultsUnderWay++;
        cluster.world.scheduler.after(random.nextInt(6_000_000), () -> {
            if (!node.equals(spared)) {
                strike(node);
            }
            cluster.world.scheduler.after(outageNanos, () -> {
                node.startNow();
                faultsUnderWay--;
            });
        });
    }

    /** Power is cut only while another replica is sure to keep the unflushed writes. */
    private void strike(Machine node) {
        if (!powerCutSinceHealthy && faultsUnderWay == 1 && volume.healthy() && random.nextBoolean()) {
            powerCutSinceHealthy = true;
            node.cutPower(UNTIL_STARTED);
        } else {
            node.kill(UNTIL_STARTED);
        }
    }
}
