package io.stowage.simulator.world;

import io.stowage.block.BlockDevice;
import io.stowage.memory.VolumeMemory;
import io.stowage.volume.Target;

/** One export of a volume. It ends with the agent's process. */
public final class Lun {

    public final SimProcess process;
    public final VolumeMemory memory;
    public final BlockDevice device;
    public final Target target;
    private final Agent agent;
    private int unanswered;
    /** The data of the unanswered writes. */
    private long writeBytes;

    private boolean closed;

    Lun(Agent agent, SimProcess loop, BlockDevice device, Target target) {
        this.agent = agent;
        this.process = loop;
        this.memory = new VolumeMemory(agent.memory.commands(), loop);
        this.device = device;
        this.target = target;
    }

    public boolean open() {
        return !closed && process.alive();
    }

    public void close() {
        closed = true;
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
