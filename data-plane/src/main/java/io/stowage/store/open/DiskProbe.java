package io.stowage.store.open;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.loop.Countdown;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Looks at both ends of a disk, and decides whether it is a pool, may become one, or is refused. */
final class DiskProbe {
    /**
     * What was found.
     *
     * @param root null for a disk that may be formatted
     * @param stale the copies of the superblock that must be written anew
     */
    record Finding(@Nullable Root root, List<Integer> stale) {}

    private static final int HEAD_BYTES_MAX = 1 << 20;

    private final PoolDisk disk;
    private final boolean wipe;
    private final String advice;
    private boolean unreadable;

    DiskProbe(PoolDisk disk, boolean wipe) {
        this(disk, wipe, "and is left as it is: use a blank disk, or set wipe to destroy that");
    }

    /** @param advice ends the refusal of foreign content */
    DiskProbe(PoolDisk disk, boolean wipe, String advice) {
        this.advice = advice;
        this.disk = disk;
        this.wipe = wipe;
    }

    void start(Consumer<Finding> found, Consumer<Refusal> refused) {
        long size = disk.sizeBytes() & -BLOCK_BYTES;
        if (size < Geometry.END_BYTES) {
            refused.accept(new Refusal(
                    "is too small for a pool, or is a truncated one: it has " + disk.sizeBytes() + " bytes"));
            return;
        }
        ByteBuf head = disk.allocate(Math.clamp(size / 64 & -BLOCK_BYTES, Geometry.END_BYTES, HEAD_BYTES_MAX));
        ByteBuf tail = disk.allocate(Geometry.END_BYTES);
        Countdown steps = new Countdown(() -> {
            Finding finding;
            try {
                finding = judge(head, tail);
            } catch (Refusal e) {
                refused.accept(e);
                return;
            } finally {
                head.release();
                tail.release();
            }
            found.accept(finding);
        });
        read(0, head, steps.step());
        read(size - Geometry.END_BYTES, tail, steps.step());
        steps.start();
    }

    private void read(long position, ByteBuf buffer, Runnable then) {
        disk.read(position, buffer, 0, buffer.capacity(), bad -> {
            unreadable |= !bad.isEmpty();
            then.run();
        });
    }

    private Finding judge(ByteBuf head, ByteBuf tail) throws Refusal {
        ByteBuf lastBlock = tail.slice(tail.capacity() - BLOCK_BYTES, BLOCK_BYTES);
        Root first = RootSector.decode(head);
        Root second = RootSector.decode(lastBlock);
        // Partitioners and mdadm leave some or all of the first sector alone, so a superblock there proves nothing.
        // And with only the far superblock left, repairing the near one would destroy what was put over the pool.
        String foreign = ForeignContent.recognise(head, first == null ? 0 : Root.BYTES);
        if (foreign != null && !wipe) {
            throw foreign(foreign);
        }
        Root root = first == null || isLater(second, first) ? second : first;
        if (root != null) {
            if (root.poolBytes() > disk.sizeBytes()) {
                throw new Refusal(
                        "holds a truncated pool: it has " + disk.sizeBytes() + " of " + root.poolBytes() + " bytes");
            }
            List<Integer> stale = new ArrayList<>();
            if (!root.equals(first) || foreign != null) {
                stale.add(0);
            }
            if (!root.equals(second)) {
                stale.add(1);
            }
            return new Finding(root, stale);
        }
        if (unreadable) {
            throw new Refusal("cannot be read: the disk gives errors");
        }
        if (RootSector.hasMagic(head) || RootSector.hasMagic(lastBlock)) {
            RootSector.checkVersion(RootSector.hasMagic(head) ? head : lastBlock);
            throw Refusal.damaged("neither superblock is whole");
        }
        if (!wipe && !(ForeignContent.isBlank(head) && ForeignContent.isBlank(tail))) {
            throw foreign("data that Stowage does not recognise");
        }
        return new Finding(null, List.of());
    }

    private static boolean isLater(@Nullable Root one, Root other) {
        return one != null && one.poolId().equals(other.poolId()) && one.sequence() > other.sequence();
    }

    private Refusal foreign(String content) {
        return new Refusal("holds " + content + ", " + advice);
    }
}
