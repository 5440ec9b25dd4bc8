package io.stowage.simulator.workload;

import static io.stowage.simulator.oracle.Stamps.BLOCK;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static java.util.Objects.requireNonNull;

import io.stowage.crds.BlockSnapshot;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Writes to the first block of each volume in turn, and sends a write only once the last is acknowledged, as a database
 * does with its log and its tables. So a group must hold a prefix of its writes. Nothing else may write meanwhile.
 */
public final class NumberedWriter {
    private final CheckedCluster cluster;
    private final World world;
    private final Consumers consumers;
    private final List<VolumeModel> volumes;
    /** By the lowest stamp that any attempt at a write can have: the write's number. */
    private final NavigableMap<Integer, Integer> numbers = new TreeMap<>();

    private int number = -1;
    private long beganNanos;
    private long longestWaitNanos;
    private boolean stopped;

    public NumberedWriter(CheckedCluster cluster, Consumers consumers, List<VolumeModel> volumes) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.consumers = consumers;
        this.volumes = volumes;
    }

    public void start() {
        volumes.forEach(volume -> volume.hotRanges.add(new SectorRange(0, SECTORS_PER_BLOCK)));
        writeNext();
    }

    public void stop() {
        stopped = true;
    }

    public int acknowledged() {
        return number;
    }

    /** Of any write so far, the unanswered one included. */
    public long longestWaitNanos() {
        return longestWaitNanos;
    }

    private void writeNext() {
        numbers.put(cluster.model.lastChange() + 1, ++number);
        beganNanos = world.now();
        follow(null, 0);
    }

    /** Sends the write again whenever its session is no longer the pod's. */
    private void follow(@Nullable Session sentOn, int acknowledgedBefore) {
        if (stopped) {
            return;
        }
        long waited = world.now() - beganNanos;
        longestWaitNanos = Math.max(longestWaitNanos, waited);
        if (sentOn != null && sentOn.acknowledgedChanges() > acknowledgedBefore) {
            world.scheduler.after(world.random.logUniform(MILLISECOND, 100 * MILLISECOND), this::writeNext);
            return;
        }
        Session session = consumers.client(volumes.get(number % volumes.size())).logIn();
        boolean sends = session != null && (!session.equals(sentOn) || session.inFlight() == 0);
        int before = session != null && sends ? session.acknowledgedChanges() : acknowledgedBefore;
        if (session != null && sends) {
            session.write(0, SECTORS_PER_BLOCK, false, false);
        }
        world.scheduler.after(
                Math.clamp(waited / 2, 500 * MICROSECOND, 100 * MILLISECOND), () -> follow(session, before));
    }

    /** Reads a Ready group through the volumes' targets, which must serve. Each volume must have had a write before it. */
    public void checkPrefix(List<BlockSnapshot> members) {
        List<Integer> last = members.stream().map(this::lastWriteIn).toList();
        if (Collections.max(last) - Collections.min(last) >= volumes.size()) {
            throw Invariant.GROUPS_ARE_OF_ONE_INSTANT.violated(
                    "the last writes in %s are %s", members.getFirst().groupName(), last);
        }
    }

    private int lastWriteIn(BlockSnapshot snapshot) {
        VolumeModel volume = cluster.model.volumeOf(snapshot);
        Lun lun = requireNonNull(consumers.client(volume).machine.agent().lun(volume.name, volume.attachmentId()));
        List<Integer> stamps = new ArrayList<>();
        lun.process.execute(() -> lun.target()
                .snapshots()
                .read(snapshot.status().snapshotId(), 0, BLOCK, (outcome, data) -> {
                    if (data == null) {
                        throw Invariant.NO_NEEDLESS_ERROR.violated("%s gave %s", snapshot.name(), outcome);
                    }
                    stamps.add(Stamps.values(data, 0, volume.tag, 0, 1)[0]);
                    data.release();
                }));
        cluster.await(120 * SECOND, () -> stamps.isEmpty() ? snapshot.name() + " can't be read" : "");
        return requireNonNull(numbers.floorEntry(stamps.getFirst())).getValue();
    }
}
