package io.stowage.scsi;

import io.netty.buffer.ByteBuf;

/** LUN 0 as a transport sees it: performed here, or by the target of a shared volume. */
public interface ScsiUnit {
    Nexus connect(String initiatorPort, Nexus.TaskSet tasks);

    void disconnect(Nexus nexus);

    /** Aborts every task, and continues once all initiators would notice. That may be inside this call. */
    void reset(Nexus asker, Runnable done);

    void clearTasks(Nexus asker);

    /** Takes the data that the initiator sent with the command. The task may end inside this call. */
    void execute(ScsiTask task, ByteBuf dataOut);
}
