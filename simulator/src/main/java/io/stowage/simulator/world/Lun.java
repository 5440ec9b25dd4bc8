package io.stowage.simulator.world;

import static java.util.Objects.requireNonNull;

import io.stowage.block.BlockDevice;
import io.stowage.memory.VolumeMemory;
import io.stowage.simulator.initiator.ScsiInitiator;
import io.stowage.volume.Target;
import org.jspecify.annotations.Nullable;

/** One export of a volume. It ends with the agent's process. */
public final class Lun {

    public final SimProcess process;
    public final VolumeMemory memory;
    public final BlockDevice device;
    public final String attachmentId;
    private final @Nullable Target target;
    private final Agent agent;
    private int unanswered;
    /** The data of the unanswered writes. */
    private long writeBytes;

    private boolean closed;

    /** A shared volume has no target of its own, and its device is a {@link ScsiInitiator}. */
    Lun(
            Agent agent,
            SimProcess loop,
            VolumeMemory memory,
            BlockDevice device,
            String attachmentId,
            @Nullable Target target) {
        this.attachmentId = attachmentId;
        this.agent = agent;
        this.process = loop;
        this.memory = memory;
        this.device = device;
        this.target = target;
    }

    public Target target() {
        return requireNonNull(target, "the volume is shared");
    }

    public boolean shared() {
        return target == null;
    }

    public boolean open() {
        return !closed && process.alive();
    }

    public void close() {
        closed = true;
        if (device instanceof ScsiInitiator session) {
            if (process.isRunning()) {
                session.logOut();
            } else {
                process.execute(session::logOut);
            }
        }
    }

    public void requestBegan() {
        unanswered++;
    }

    public void requestAnswered() {
        unanswered--;
    }

    /** Notes a write's data, and checks that the agent's budget covers it. */
    public void holdWriteBytes(int bytes) {
        writeBytes += bytes;
        agent.checkMemory();
    }

    public void releaseWriteBytes(int bytes) {
        writeBytes -= bytes;
    }

    int unanswered() {
        return unanswered;
    }

    long writeBytes() {
        return writeBytes;
    }
}
