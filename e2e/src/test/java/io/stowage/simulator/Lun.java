package io.stowage.simulator;

import io.stowage.block.BlockDevice;
import io.stowage.memory.VolumeMemory;
import io.stowage.volume.Target;

/** One export of a volume by one life of an agent. */
final class Lun {
    final Agent agent;
    final Program process;
    final VolumeMemory memory;
    final BlockDevice device;
    final Target target;
    int unanswered;
    /** The data of the unanswered writes. */
    long writeBytes;

    private boolean closed;

    Lun(Agent agent, BlockDevice device, Target target) {
        this.agent = agent;
        this.process = agent.program;
        this.memory = new VolumeMemory(agent.memory.commands());
        this.device = device;
        this.target = target;
    }

    boolean open() {
        return !closed && process.alive();
    }

    void close() {
        closed = true;
    }
}
