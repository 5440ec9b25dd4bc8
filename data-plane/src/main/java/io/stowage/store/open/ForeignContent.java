package io.stowage.store.open;

import io.netty.buffer.ByteBuf;
import io.stowage.protocol.DiskContent;
import org.jspecify.annotations.Nullable;

/** Names what else a disk may hold, by the signatures near its start. */
final class ForeignContent {
    private ForeignContent() {}

    /** @param head at least {@link Geometry#END_BYTES} from the start of the disk */
    static @Nullable String recognise(ByteBuf head, int fromPosition) {
        return DiskContent.recognise(head.nioBuffer(0, head.capacity()), fromPosition)
                .map(DiskContent::description)
                .orElse(null);
    }

    static boolean isBlank(ByteBuf bytes) {
        for (int index = 0; index < bytes.capacity(); index += Long.BYTES) {
            if (bytes.getLong(index) != 0) {
                return false;
            }
        }
        return true;
    }
}
