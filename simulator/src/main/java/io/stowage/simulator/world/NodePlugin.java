package io.stowage.simulator.world;

import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.volume.snapshot.FreezePort;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The CSI node plugin, as far as freezing goes. It is slow, may fail, and checks that its agent orders every thaw in
 * time. It dies with its agent, since a real one thaws everything then.
 */
public final class NodePlugin implements FreezePort {
    private static final long FROZEN_NANOS_MAX = 30 * SECOND + MILLISECOND;

    private final World world;
    private final SimProcess process;
    private final List<Freeze> freezes = new ArrayList<>();
    private boolean reliable;

    NodePlugin(World world, SimProcess process) {
        this.world = world;
        this.process = process;
    }

    /** From now on it fails only when it is told to. */
    public void makeReliable() {
        reliable = true;
    }

    /** Thaws every filesystem, as a plugin does that restarts. */
    public void restart() {
        freezes.forEach(freeze -> freeze.broken = true);
    }

    /** Whether the volume's filesystem is frozen now. */
    public boolean isFrozen(String volumeName) {
        return freezes.stream()
                .anyMatch(freeze -> freeze.volumeName.equals(volumeName) && freeze.frozen && !freeze.broken);
    }

    @Override
    public Thaw freeze(String volumeName, Consumer<String> frozen) {
        Freeze freeze = new Freeze(volumeName);
        freezes.add(freeze);
        world.log("%s is to be frozen", volumeName);
        boolean fails = !reliable && world.random.chance(0.1);
        process.after(
                world.random.logUniform(MILLISECOND, !reliable && world.random.chance(0.1) ? 100 * SECOND : 2 * SECOND),
                () -> {
                    freeze.frozen = !fails;
                    frozen.accept(fails ? "it is busy" : "");
                });
        process.after(FROZEN_NANOS_MAX, () -> {
            if (freezes.contains(freeze)) {
                throw Invariant.PAUSES_END.violated("%s stays frozen", volumeName);
            }
        });
        return thawed -> {
            if (!freezes.remove(freeze)) {
                throw Invariant.NO_CRASH.violated("%s was thawed twice", volumeName);
            }
            process.after(
                    world.random.logUniform(MILLISECOND, SECOND),
                    () -> thawed.accept(freeze.broken ? "the plugin restarted" : ""));
        };
    }

    private static final class Freeze {
        private final String volumeName;
        private boolean frozen;
        private boolean broken;

        Freeze(String volumeName) {
            this.volumeName = volumeName;
        }
    }
}
