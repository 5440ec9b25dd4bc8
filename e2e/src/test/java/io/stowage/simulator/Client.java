package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MICROSECOND;
import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Stamps.SECTORS_PER_BLOCK;

/** One consumer's load, in bursts. It logs in again when its agent is back, and knows nothing of being deposed. */
final class Client {
    final Pod pod;
    final Machine machine;
    private final World world;
    private final VolumeModel volume;
    private final Habits habits;
    private Session session;
    private int burstLeft;

    Client(World world, VolumeModel volume, Habits habits, Machine machine, Pod pod) {
        this.world = world;
        this.volume = volume;
        this.habits = habits;
        this.machine = machine;
        this.pod = pod;
    }

    /** Whether it may still rely on what it was told. */
    boolean running() {
        return booted() && volume.isAttachment(pod.attachmentId());
    }

    boolean booted() {
        return machine.bootId().equals(pod.bootId());
    }

    /** False if its export is not there. */
    boolean burst(int requests) {
        if (!loggedIn()) {
            return false;
        }
        burstLeft = Math.max(burstLeft, requests);
        pump();
        return true;
    }

    /** False if it can't begin yet. */
    boolean readBack() {
        if (!loggedIn()) {
            return false;
        }
        volume.zones.stream()
                .map(session::clip)
                .filter(zone -> zone.count() > 0)
                .forEach(zone -> session.read(zone.first(), zone.count()));
        return true;
    }

    /** As mkfs does. False if its export is not there. */
    boolean discardAll() {
        if (!loggedIn()) {
            return false;
        }
        session.unmap(0, session.clip(new Habits.Range(0, volume.sectorsMax())).count());
        return true;
    }

    /** For a script's own requests. */
    Session session() {
        if (!loggedIn()) {
            throw new IllegalStateException(volume.name + " is not exported on " + machine);
        }
        return session;
    }

    boolean idle() {
        return session == null || !session.open() || session.inFlight() == 0;
    }

    private boolean loggedIn() {
        if (session == null || !session.open()) {
            Lun lun = booted() && machine.agent != null ? machine.agent.lun(volume.name, pod.attachmentId()) : null;
            session = lun == null ? null : new Session(world, volume, pod, lun, this::answered);
        }
        return session != null;
    }

    private void answered() {
        if (burstLeft > 0) {
            world.scheduler.after(
                    world.dice.chance(0.7) ? 0 : world.dice.scale(MICROSECOND, 20 * MILLISECOND), this::pump);
        }
    }

    private void pump() {
        while (session != null && session.open() && burstLeft > 0 && session.inFlight() < habits.depth) {
            burstLeft--;
            Habits.Kind kind = habits.kind();
            Habits.Range range = session.clip(habits.range(kind));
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
