package io.stowage.sim;

import static io.stowage.sim.SimMedium.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.stowage.disk.Disk;
import io.stowage.disk.Errno;
import io.stowage.loop.Loop;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.random.RandomGenerator;

/**
 * A seeded disk in memory, which outlives the processes that open it. Requests end in random order, and it does all
 * that {@link Disk} allows a disk to do. Positions are in bytes.
 */
public final class SimDisk {
    /** Requests so far. A test may reset them. */
    public long reads;

    public long writes;
    public long flushes;
    public long discards;
    public long discardedBytes;
    private Duration flushDelay = Duration.ZERO;

    private final SimMedium medium = new SimMedium();
    private final RandomGenerator random;
    private final Set<Long> unreadable = new HashSet<>();
    /** The numbers of the blocks that were written and not given back, which need no more room on the host. */
    private final Set<Long> backed = new HashSet<>();

    private final IdentityHashMap<byte[], byte[]> beforeRot = new IdentityHashMap<>();
    private List<Long> fragile = List.of();
    private long sizeBytes;
    private long fileBytesMax = Long.MAX_VALUE;
    private long hostFreeBytes = Long.MAX_VALUE;
    private int readErrorsLeft;
    private double readErrorShare;
    private int interruptionsLeft;
    private double interruptionShare;
    private long latencyNanos = 50_000;
    private Handle handle;
    private boolean failed;
    private boolean hung;

    public SimDisk(long sizeBytes, RandomGenerator random) {
        this.sizeBytes = sizeBytes;
        this.random = random;
    }

    /** The disk for one process, until that closes it or is killed. */
    public Disk open(Loop loop) {
        if (isOpen()) {
            throw new IllegalStateException("The disk is open already");
        }
        handle = new Handle(loop);
        return handle;
    }

    public boolean isOpen() {
        return handle != null;
    }

    /** Ends the process's hold. Each block of a write in flight lands or not, and no callback runs any more. */
    public void kill() {
        if (handle != null) {
            handle.writesInFlight.values().forEach(Runnable::run);
            handle = null;
        }
    }

    /** As {@link #kill}; then unflushed writes are lost, reordered and torn by sector. */
    public void powerCut() {
        kill();
        hung = false;
        List<Long> garbled = fragile.stream().filter(medium::isCached).toList();
        medium.loseCache(random);
        for (long position : garbled) {
            byte[] noise = new byte[BLOCK_BYTES];
            random.nextBytes(noise);
            medium.putDurably(position, noise);
        }
    }

    /** Worse than {@link Disk} allows: a power cut leaves noise in these blocks, if they have unflushed writes. */
    public void garbleAtPowerCuts(List<Long> positions) {
        fragile = positions;
    }

    /** No request is answered any more, until the power is cut. */
    public void hang() {
        hung = true;
    }

    public boolean hung() {
        return hung;
    }

    /** All that the disk has now. */
    public Image image() {
        return new Image();
    }

    public final class Image {
        private final SimMedium content = new SimMedium();
        private final Set<Long> unreadableThen = Set.copyOf(unreadable);
        private final Set<Long> backedThen = new HashSet<>(backed);
        private final long sizeBytesThen = sizeBytes;
        private final long hostFreeBytesThen = hostFreeBytes;
        private final Handle holder = handle;

        private Image() {
            content.copyFrom(medium);
        }

        /** Also behind the back of whoever has the disk open. */
        public void writeTo(SimDisk disk) {
            disk.medium.copyFrom(content);
            disk.unreadable.clear();
            disk.unreadable.addAll(unreadableThen);
            disk.backed.clear();
            disk.backed.addAll(backedThen);
            disk.sizeBytes = Math.max(disk.sizeBytes, sizeBytesThen);
        }

        /** Puts the disk back, and gives it to the process that had it then, whose requests go on. */
        public void resume() {
            writeTo(SimDisk.this);
            sizeBytes = sizeBytesThen;
            hostFreeBytes = hostFreeBytesThen;
            handle = holder;
        }
    }

    /** Every request fails until {@link #heal}. */
    public void fail() {
        failed = true;
    }

    /**
     * Puts the disk on a filesystem with that much room, until {@link #heal}. A write to a block that is not backed
     * takes some, or fails with ENOSPC, and a discard gives it back.
     */
    public void setHostFreeBytes(long bytes) {
        hostFreeBytes = bytes;
    }

    public long hostFreeBytes() {
        return hostFreeBytes;
    }

    /** What the disk takes of its host. Unless the host's room is set, half of all discards give nothing back. */
    public long backedBytes() {
        return (long) backed.size() * BLOCK_BYTES;
    }

    /** The next reads fail with EIO, though the blocks are sound. */
    public void failNextReads(int count) {
        readErrorsLeft = count;
    }

    /** That share of the reads fails with EIO until {@link #heal}, though the blocks are sound. */
    public void failReads(double share) {
        readErrorShare = share;
    }

    /** The next reads and writes fail with EINTR or ENOMEM, and have no effect. */
    public void interruptNext(int count) {
        interruptionsLeft = count;
    }

    /** That share of the reads and writes fails with EINTR or ENOMEM until {@link #heal}, and has no effect. */
    public void interrupt(double share) {
        interruptionShare = share;
    }

    /** Extending the file beyond this size fails with EFBIG. */
    public void limitFileSize(long bytes) {
        fileBytesMax = bytes;
    }

    public void heal() {
        failed = false;
        hostFreeBytes = Long.MAX_VALUE;
        readErrorsLeft = 0;
        readErrorShare = 0;
        interruptionsLeft = 0;
        interruptionShare = 0;
        unreadable.clear();
    }

    /** Reads of the block fail until it is written. */
    public void makeUnreadable(long position) {
        unreadable.add(position);
    }

    public boolean isUnreadable(long position) {
        return unreadable.contains(position);
    }

    /** Flushes are answered this much later, and hold up nothing else. */
    public void delayFlushes(Duration delay) {
        flushDelay = delay;
    }

    public void setLatency(Duration latency) {
        latencyNanos = Math.max(1, latency.toNanos());
    }

    /** The usual time of a request. One in sixteen takes up to twenty times as long. */
    public long sizeBytes() {
        return sizeBytes;
    }

    /** Whoever has the disk open sees a larger size after a refresh. */
    public void resize(long bytes) {
        sizeBytes = bytes;
    }

    /** The blocks that are not all zeros, in order. */
    public List<Long> writtenPositions() {
        return medium.nonZeroPositions();
    }

    public byte[] readBlock(long position) {
        return medium.get(position).clone();
    }

    /** Replaces a block durably, behind the back of whoever has the disk open. */
    public void writeBlock(long position, byte[] bytes) {
        medium.putDurably(position, bytes.clone());
    }

    /** Flips one bit of the block. */
    public void rot(long position) {
        byte[] bytes = readBlock(position);
        bytes[random.nextInt(BLOCK_BYTES)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        beforeRot.put(bytes, beforeRot.getOrDefault(medium.get(position), medium.get(position)));
        medium.putDurably(position, bytes);
    }

    public boolean hasRotted() {
        return !beforeRot.isEmpty();
    }

    /** Puts the flipped bits back, unless the block has been written since. */
    public void undoRot(long position) {
        byte[] sound = beforeRot.get(medium.get(position));
        if (sound != null) {
            medium.putDurably(position, sound);
        }
    }

    private boolean isBacked(long block) {
        // Content may also come behind the back of the handle, or come back when a discard is lost.
        return backed.contains(block / BLOCK_BYTES) || !Arrays.equals(medium.get(block), SimMedium.ZEROS);
    }

    private boolean hasRoomFor(long block) {
        return hostFreeBytes() >= BLOCK_BYTES || isBacked(block);
    }

    private void back(long block) {
        if (hostFreeBytes != Long.MAX_VALUE && !isBacked(block)) {
            hostFreeBytes -= BLOCK_BYTES;
        }
        backed.add(block / BLOCK_BYTES);
    }

    private void punchHole(long block) {
        if (hostFreeBytes != Long.MAX_VALUE && isBacked(block)) {
            hostFreeBytes += BLOCK_BYTES;
        }
        backed.remove(block / BLOCK_BYTES);
        medium.put(block, SimMedium.ZEROS);
    }

    /** Zero, or an error that the next try need not meet. */
    private int passingError(boolean read) {
        if (interruptionsLeft > 0 || (interruptionShare > 0 && random.nextDouble() < interruptionShare)) {
            interruptionsLeft = Math.max(0, interruptionsLeft - 1);
            return random.nextBoolean() ? Errno.EINTR : Errno.ENOMEM;
        }
        if (read && (readErrorsLeft > 0 || (readErrorShare > 0 && random.nextDouble() < readErrorShare))) {
            readErrorsLeft = Math.max(0, readErrorsLeft - 1);
            return Errno.EIO;
        }
        return 0;
    }

    private final class Handle implements Disk {
        private final Loop loop;
        /** What each does if the process dies now. */
        private final Map<Long, Runnable> writesInFlight = new LinkedHashMap<>();

        private long seenSizeBytes = sizeBytes;
        private long seenHostFreeBytes = SimDisk.this.hostFreeBytes();
        private long writeCount;
        private int inFlight;

        Handle(Loop loop) {
            this.loop = loop;
        }

        @Override
        public long sizeBytes() {
            return seenSizeBytes;
        }

        @Override
        public long hostFreeBytes() {
            return seenHostFreeBytes;
        }

        @Override
        public boolean canRefresh() {
            return true;
        }

        @Override
        public void refresh(long fileBytesMin, Done done) {
            later(done, () -> {
                seenHostFreeBytes = SimDisk.this.hostFreeBytes();
                if (fileBytesMin > sizeBytes) {
                    if (fileBytesMin > fileBytesMax) {
                        return Errno.EFBIG;
                    }
                    sizeBytes = fileBytesMin;
                }
                seenSizeBytes = Math.max(seenSizeBytes, sizeBytes);
                return 0;
            });
        }

        @Override
        public ByteBuf allocate(int bytes) {
            ByteBuf buffer = new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, bytes, bytes);
            // Whoever counts on a new buffer being zeros is found out.
            for (int at = 0; at < bytes; at += BLOCK_BYTES) {
                buffer.setLong(at, 0xDEAD_BEEF_DEAD_BEEFL);
            }
            return buffer.writerIndex(bytes);
        }

        @Override
        public boolean takesAsItIs(ByteBuf buffer) {
            return random.nextBoolean();
        }

        @Override
        public void read(long position, ByteBuf buffer, int index, int length, Done done) {
            reads++;
            check(position, index, length);
            int passing = passingError(true);
            later(done, () -> {
                if (passing != 0) {
                    return passing;
                }
                for (int at = 0; at < length; at += BLOCK_BYTES) {
                    if (!unreadable.isEmpty() && unreadable.contains(position + at)) {
                        return Errno.EIO;
                    }
                    buffer.setBytes(index + at, medium.get(position + at));
                }
                return 0;
            });
        }

        @Override
        public void write(long position, ByteBuf buffer, int index, int length, Done done) {
            writes++;
            check(position, index, length);
            int passing = passingError(false);
            if (passing != 0) {
                later(done, () -> passing);
                return;
            }
            LongConsumer land = block -> {
                byte[] bytes = new byte[BLOCK_BYTES];
                buffer.getBytes(index + (int) (block - position), bytes);
                back(block);
                medium.put(block, bytes);
                unreadable.remove(block);
            };
            long id = writeCount++;
            writesInFlight.put(id, () -> {
                for (long block = position; block < position + length; block += BLOCK_BYTES) {
                    if (!failed && hasRoomFor(block) && random.nextBoolean()) {
                        land.accept(block);
                    }
                }
            });
            Done ended = errno -> {
                writesInFlight.remove(id);
                done.done(errno);
            };
            later(ended, () -> {
                for (long block = position; block < position + length; block += BLOCK_BYTES) {
                    if (!hasRoomFor(block)) {
                        return Errno.ENOSPC;
                    }
                    land.accept(block);
                }
                return 0;
            });
        }

        @Override
        public boolean canWriteDurably() {
            return true;
        }

        @Override
        public void writeDurably(long position, ByteBuf buffer, int index, int length, Done done) {
            write(position, buffer, index, length, errno -> {
                for (long block = position; errno == 0 && block < position + length; block += BLOCK_BYTES) {
                    medium.putDurably(block, medium.get(block));
                }
                done.done(errno);
            });
        }

        @Override
        public void flush(Done done) {
            if (flushDelay.isZero()) {
                flushNow(done);
            } else {
                flushNow(errno -> loop.schedule(flushDelay, () -> done.done(errno)));
            }
        }

        private void flushNow(Done done) {
            flushes++;
            long covered = medium.lastVersion();
            later(done, () -> {
                medium.flushUpTo(covered);
                return 0;
            });
        }

        @Override
        public void discard(long position, long length, Done done) {
            discards++;
            discardedBytes += length;
            check(position, 0, length);
            later(done, () -> {
                // A file gets a hole; a device may keep its old content.
                if (hostFreeBytes != Long.MAX_VALUE || random.nextBoolean()) {
                    for (long at = 0; at < length; at += BLOCK_BYTES) {
                        punchHole(position + at);
                    }
                }
                return 0;
            });
        }

        @Override
        public void close(Runnable closed) {
            if (inFlight != 0 || !equals(handle)) {
                throw new AssertionError("Closed twice, or with " + inFlight + " requests in flight");
            }
            handle = null;
            loop.execute(closed);
        }

        private void check(long position, int index, long length) {
            if (length <= 0
                    || position < 0
                    || position + length > Math.min(sizeBytes, seenSizeBytes)
                    || (position | index | length) % BLOCK_BYTES != 0) {
                throw new AssertionError(length + " bytes at " + position + " from index " + index);
            }
        }

        private void later(Done done, IntSupplier effect) {
            inFlight++;
            long nanos = 1 + random.nextLong(latencyNanos * (random.nextInt(16) == 0 ? 20 : 2));
            loop.schedule(Duration.ofNanos(nanos), () -> {
                if (equals(handle) && !hung) {
                    inFlight--;
                    done.done(failed ? Errno.EIO : effect.getAsInt());
                }
            });
        }
    }
}
