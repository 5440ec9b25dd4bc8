package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeQuery;
import io.stowage.replica.Request;
import io.stowage.volume.link.ChangedBlocks;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.VolumeView;

/**
 * Which blocks of the head may be on the hot replicas, so that a read of any other goes straight to the shards. It is
 * filled from a replica after each opening. It never takes in much more than it is given room for: the rest, as of a
 * mirror that converts, is only counted, and is listed again once the fold has made room.
 */
final class HotMap {
    /** What it takes in from one answer, so that no turn of the loop is long. */
    private static final long TAKEN_BYTES_MAX = 256 << 20;

    private final ParityCode code;
    private final VolumeView volume;
    private final ReplicaSet replicas;
    private final FoldOrder order;
    private final BlockSet blocks = new BlockSet();

    /** Any block from here on may be hot. */
    private long unlistedFrom;

    private long unlistedBytes;
    private boolean counted;
    private boolean listing;

    HotMap(ParityCode code, IncarnationContext context, FoldOrder order) {
        this.code = code;
        this.volume = context.volume();
        this.replicas = context.replicas();
        this.order = order;
    }

    boolean mayHaveAny(long start, long end) {
        return end > unlistedFrom || blocks.intersects(start, end);
    }

    /** Only a hint. */
    boolean hasAll(long start, long end) {
        return blocks.contains(start, end);
    }

    /** Call before the change is sent. */
    void changing(long start, long end) {
        blocks.add(start, end);
        order.written(start, end);
    }

    /** The same for a fold's copy of cold blocks, which does not make them recent. */
    void filling(long start, long end) {
        blocks.add(start, end);
    }

    /** Call when every in-sync replica has done the unmap. Returns how much it had there. */
    long unmapped(long start, long end) {
        long before = blocks.bytes();
        blocks.remove(start, end);
        return before - blocks.bytes();
    }

    /** The end of the last whole row. */
    long foldableEnd() {
        return volume.sizeBytes() / code.rowBytes() * code.rowBytes();
    }

    /** See {@link BlockSet#next}. */
    long next(long start, long end) {
        return blocks.next(start, end);
    }

    /** Whether {@link #unfoldedBytes} is known. */
    boolean counted() {
        return counted;
    }

    long unfoldedBytes() {
        return blocks.bytes() - blocks.bytesIn(foldableEnd(), volume.sizeBytes()) + unlistedBytes;
    }

    /** Lists more if it has room for that, and then runs the task. Only after the sweep, since it asks one replica. */
    void listMore(long roomBytes, Runnable listed) {
        if (!listing && unlistedFrom != Long.MAX_VALUE && (!counted || blocks.bytes() < roomBytes / 2)) {
            listing = true;
            list(unlistedFrom, volume.sizeBytes(), roomBytes, listed);
        }
    }

    private void list(long from, long end, long roomBytes, Runnable listed) {
        if (from == end || (counted && from != unlistedFrom)) {
            if (unlistedFrom == end) {
                // What the volume has grown by meanwhile came in through changing().
                unlistedFrom = Long.MAX_VALUE;
                unlistedBytes = 0;
            }
            counted = true;
            listing = false;
            listed.run();
            return;
        }
        Link source = replicas.reader();
        if (source == null) {
            return;
        }
        new ChangedBlocks(source, Request.HEAD, ChangeQuery.NO_BASE).first(new ByteRange(from, end), found -> {
            boolean gapless = unlistedFrom == from;
            long fullBytes = Math.min(roomBytes, blocks.bytes() + TAKEN_BYTES_MAX);
            for (ByteRange range : found.ranges()) {
                long taken = gapless
                        ? Math.clamp((fullBytes - blocks.bytes()) / BLOCK_BYTES * BLOCK_BYTES, 0, range.length())
                        : 0;
                if (gapless) {
                    blocks.add(range.start(), range.start() + taken);
                    order.written(range.start(), range.start() + taken);
                    unlistedFrom = range.start() + taken;
                }
                gapless &= taken == range.length();
                unlistedBytes = Math.max(0, unlistedBytes + (counted ? -taken : range.length() - taken));
            }
            if (gapless) {
                unlistedFrom = found.reached();
            }
            list(found.reached(), end, roomBytes, listed);
        });
    }
}
