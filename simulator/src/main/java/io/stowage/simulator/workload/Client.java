package io.stowage.simulator.workload;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;

import io.stowage.simulator.oracle.Pod;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.World;
import org.jspecify.annotations.Nullable;

/**
 * Sends one pod's requests, in bursts. It logs in again after its agent restarts, and keeps sending after the volume
 * has moved to another node.
 */
public final class Client {
    final Pod pod;
    public final Machine machine;
    private final World world;
    private final VolumeModel volume;
    private final Workload workload;
    private @Nullable Session session;
    private int burstLeft;

    Client(World world, VolumeModel volume, Workload workload, Pod pod) {
        this.world = world;
        this.volume = volume;
        this.workload = workload;
        this.machine = pod.machine();
        this.pod = pod;
    }

    /** Whether its pod still has the volume, and so may rely on the answers that it got. */
    public boolean running() {
        return pod.sameBoot() && volume.isAttachment(pod.attachmentId());
    }

    /** Starts so many requests. Returns false if the volume is not exported to its pod. */
    public boolean burst(int requests) {
        if (logIn() == null) {
            return false;
        }
        burstLeft = Math.max(burstLeft, requests);
        sendRequests();
        return true;
    }

    /** Reads all the hot ranges. Returns false if the volume is not exported to its pod. */
    public boolean readBack() {
        Session session = logIn();
        if (session == null) {
            return false;
        }
        volume.hotRanges.stream()
                .map(session::clip)
                .filter(hot -> hot.count() > 0)
                .forEach(hot -> session.read(hot.first(), hot.count()));
        return true;
    }

    /** Unmaps the whole device, as mkfs does. Returns false if the volume is not exported to its pod. */
    public boolean discardAll() {
        Session session = logIn();
        if (session == null) {
            return false;
        }
        session.unmap(0, session.clip(new SectorRange(0, volume.sectorsMax())).count());
        return true;
    }

    /** The open session, for a script that sends its own requests. */
    public Session session() {
        Session session = logIn();
        if (session == null) {
            throw new IllegalStateException(volume.name + " is not exported on " + machine);
        }
        return session;
    }

    public boolean idle() {
        return session == null || !session.open() || session.inFlight() == 0;
    }

    /** Returns the open session, or a new one, or null if the export is not there. */
    @Nullable
    Session logIn() {
        if (session == null || !session.open()) {
            Lun lun = pod.sameBoot() && machine.running() ? machine.agent().lun(volume.name, pod.attachmentId()) : null;
            session = lun == null ? null : new Session(world, volume, pod, lun, this::answered);
        }
        return session;
    }

    private void answered() {
        if (burstLeft > 0) {
            world.scheduler.after(
                    world.random.chance(0.7) ? 0 : world.random.logUniform(MICROSECOND, 20 * MILLISECOND),
                    this::sendRequests);
        }
    }

    private void sendRequests() {
        while (session != null && session.open() && burstLeft > 0 && session.inFlight() < workload.depth) {
            burstLeft--;
            Workload.Kind kind = workload.kind();
            SectorRange range = session.clip(workload.range(kind));
            if (range.count() <= 0) {
                continue;
            }
            switch (kind) {
                case WRITE -> session.write(range.first(), range.count(), false, false);
                case DURABLE_WRITE -> session.write(range.first(), range.count(), false, true);
                case ZERO_WRITE -> session.write(range.first(), range.count(), true, false);
                case UNMAP -> session.unmap(range.first(), range.count());
                case FLUSH -> session.flush();
                case READ -> session.read(range.first(), range.count());
                case MAPPING -> session.mapping(range.first());
                case SNAPSHOT_READ -> session.readSnapshot(range.first() / SECTORS_PER_BLOCK);
            }
        }
    }
}
