package io.stowage.store;

import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;

/** The end of a log that has so many frames. An earlier copy of the disk lacks its last frame. */
record LogEnd(Superblock root, int frames) {
    /** Says no only if both copies of the frame can be read, and neither is the one that was written. */
    void isOn(PoolDisk disk, Consumer<Boolean> answer) {
        if (frames == 0) {
            answer.accept(true);
        } else {
            mayBeInCopy(disk, 0, found -> {
                if (found) {
                    answer.accept(true);
                } else {
                    mayBeInCopy(disk, 1, answer);
                }
            });
        }
    }

    private void mayBeInCopy(PoolDisk disk, int copy, Consumer<Boolean> answer) {
        ByteBuf frame = disk.raw.allocate(Frames.BYTES);
        disk.raw.read(root.geometry().logPosition(copy, root.log(), frames - 1), frame, 0, Frames.BYTES, errno -> {
            boolean found = errno != 0 || Frames.isValid(frame, root.logId(), frames - 1);
            frame.release();
            answer.accept(found);
        });
    }
}
