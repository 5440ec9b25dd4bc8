package io.stowage.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Loop;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** A replica that costs nothing, for measuring what lies above the store. It forgets writes, and reads zeros. */
record InstantReplica(Loop loop, UUID id, UUID volumeId, long sizeBytes) implements StoredReplica {
    private static final ByteBuf ZEROS =
            Unpooled.directBuffer(TRANSFER_BYTES_MAX).writeZero(TRANSFER_BYTES_MAX);

    private void succeed(Done done) {
        loop.execute(() -> done.done(StoreStatus.OK));
    }

    private static UnsupportedOperationException notMeasured() {
        return new UnsupportedOperationException("only opening, reads and writes are measured");
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        loop.execute(() -> done.done(StoreStatus.OK, ZEROS.retainedSlice(0, length)));
    }

    @Override
    public void write(long offset, ByteBuf data, Done done) {
        data.release();
        succeed(done);
    }

    @Override
    public void flush(Done done) {
        succeed(done);
    }

    @Override
    public byte[] label() {
        return new byte[0];
    }

    @Override
    public void storeLabel(byte[] label, Done done) {
        succeed(done);
    }

    @Override
    public RoaringBitmap marks() {
        return new RoaringBitmap();
    }

    @Override
    public boolean lostCache() {
        return false;
    }

    @Override
    public boolean sumsUnsure() {
        return false;
    }

    @Override
    public void grow(long newSizeBytes, Done done) {
        throw notMeasured();
    }

    @Override
    public void inspect(long offset, int length, InspectDone done) {
        throw notMeasured();
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        throw notMeasured();
    }

    @Override
    public void poison(long offset, int length, Done done) {
        throw notMeasured();
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        throw notMeasured();
    }

    @Override
    public RoaringBitmap allocated() {
        throw notMeasured();
    }

    @Override
    public RoaringBitmap differences(UUID otherId) {
        throw notMeasured();
    }

    @Override
    public void addMarks(RoaringBitmap granules, Done done) {
        throw notMeasured();
    }

    @Override
    public void openMarkWindow() {
        throw notMeasured();
    }

    @Override
    public void clearMarksBeforeWindow() {
        throw notMeasured();
    }

    @Override
    public void clearLostCache(Done done) {
        throw notMeasured();
    }

    @Override
    public void clearSumsUnsure(Done done) {
        throw notMeasured();
    }

    @Override
    public long mappedBytes() {
        throw notMeasured();
    }
}
