package io.stowage.volume.io;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.replica.Op;
import io.stowage.volume.membership.VolumeView;

/** Turns a front end's calls into a target's requests. */
public final class TargetDevice implements BlockDevice {
    private final VolumeView volume;
    private final RequestQueue queue;
    private final FlushForecast flushes = new FlushForecast();

    public TargetDevice(VolumeView volume, RequestQueue queue) {
        this.volume = volume;
        this.queue = queue;
    }

    @Override
    public long sizeBytes() {
        return volume.sizeBytes();
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        checkRange(offset, length, TRANSFER_BYTES_MAX);
        queue.submit(new ClientRead(queue, offset, length, done));
    }

    @Override
    public void write(long offset, ByteBuf data, boolean durable, Done done) {
        checkRange(offset, data.readableBytes(), TRANSFER_BYTES_MAX);
        Op op = durable || flushes.write() ? Op.WRITE_DURABLE : Op.WRITE;
        queue.submit(new ClientChange(queue, op, offset, data.readableBytes(), data, done));
    }

    /** The whole blocks are unmapped, and zeros are written to what is left at each end. */
    @Override
    public void unmap(long offset, int length, Done done) {
        checkRange(offset, length, UNMAP_BYTES_MAX);
        long end = offset + length;
        long innerStart = Math.min(ClientRequest.blockEnd(offset), end);
        long innerEnd = Math.max(ClientRequest.blockStart(end), innerStart);
        Parts parts = new Parts(done);
        if (offset < innerStart) {
            write(offset, Unpooled.wrappedBuffer(new byte[(int) (innerStart - offset)]), false, parts.add());
        }
        if (innerStart < innerEnd) {
            int innerLength = (int) (innerEnd - innerStart);
            queue.submit(
                    new ClientChange(queue, Op.UNMAP, innerStart, innerLength, Unpooled.EMPTY_BUFFER, parts.add()));
        }
        if (innerEnd < end) {
            write(innerEnd, Unpooled.wrappedBuffer(new byte[(int) (end - innerEnd)]), false, parts.add());
        }
    }

    @Override
    public void flush(Done done) {
        flushes.flush();
        queue.submit(new ClientFlush(queue, done));
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        checkRange(offset, SECTOR_BYTES, SECTOR_BYTES);
        queue.submit(new ClientMapping(queue, volume, offset, done));
    }

    private void checkRange(long offset, int length, int lengthMax) {
        if (offset < 0
                || length <= 0
                || length > lengthMax
                || (offset | length) % SECTOR_BYTES != 0
                || offset > sizeBytes() - length) {
            throw new IllegalArgumentException("the front end let a bad range through: " + offset + "+" + length);
        }
    }

    /** Answers an unmap when all of its parts are answered. */
    private static final class Parts implements Done {
        private final Done whole;
        private Outcome worst = Outcome.OK;
        private int remaining;

        Parts(Done whole) {
            this.whole = whole;
        }

        Done add() {
            remaining++;
            return this;
        }

        @Override
        public void done(Outcome outcome) {
            if (outcome != Outcome.OK) {
                worst = outcome;
            }
            if (--remaining == 0) {
                whole.done(worst);
            }
        }
    }
}
