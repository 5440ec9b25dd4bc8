package io.stowage.volume.io;

import io.netty.buffer.ByteBuf;
import io.stowage.block.BlockDevice;
import io.stowage.metrics.Readings;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import io.stowage.replica.Op;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.repair.SetRepairs;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * How a volume's content lies on its members, for one incarnation. The caller holds the lock of each range of the head,
 * and has pinned each snapshot. A call that finds too few members up is not answered: the volume is about to open again.
 */
public interface VolumeLayout {
    interface MappingReceiver {
        /** The run is whole blocks, and not empty. */
        void on(boolean mapped, long runBytes);
    }

    List<SetRepairs> sets();

    /** Queues what a request for the range must wait for, if the sweep has not reached it yet. */
    void reconcileAhead(long start, long end);

    void read(long layer, long offset, int length, BlockReader.Receiver receiver);

    /** Borrows the blocks. See {@link ReplicaSet#sendToAll}. */
    void change(Op op, long offset, int length, ByteBuf blocks, ReplicaSet.Sent sent);

    /** Answers a change that is done and unlocked, now or when the volume can take more. */
    void acknowledge(Op op, BlockDevice.Done done);

    /** Finds the run that starts the range. */
    void mapping(long start, long end, MappingReceiver receiver);

    /**
     * Lists at least the blocks in which the layer differs from the base. The list may stop short of the range's end.
     *
     * @param base a layer, or {@link ChangeQuery#NO_BASE} to find where the layer has data
     */
    void changes(long layer, long base, ByteRange within, Consumer<ChangeList> next);

    /** The same for the whole head, in granules. */
    void changedGranules(long base, Consumer<RoaringBitmap> next);

    /** An unmap frees all of its range at once only if that is made of such units. */
    int unmapUnitBytes();

    /** Makes the fenced members fit to serve. */
    default void prepare(Runnable next) {
        next.run();
    }

    /** Called whenever something has changed, while the volume serves. */
    default void advance() {}

    /** Starts no more work of its own. */
    default void close() {}

    default void report(TargetReport.Builder report) {}

    default void report(Readings readings) {}
}
