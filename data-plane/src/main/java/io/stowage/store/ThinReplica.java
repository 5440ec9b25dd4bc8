package io.stowage.store;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** A replica as a map of extents. Its size, label and flags are shown as they are on disk, not as they will be. */
final class ThinReplica implements StoredReplica {
    private static final int UNMAP_BYTES_MAX = (1 << 30) + BLOCK_BYTES;
    /** Labels may grow into the part of the log that new replicas leave free. */
    private static final int FREE_EIGHTHS_FOR_LABELS = 1;

    final Engine engine;
    final CatalogEntry entry;
    final Marks marks;
    final RequestGate gate = new RequestGate();
    final ExtentLocks locks = new ExtentLocks();
    /** The first commit that covers every change answered so far. */
    long changedBeforeCommit;
    /** How often it has moved to a copy of an extent. */
    int extentCopies;

    boolean created;
    boolean deleted;
    private long sizeBytes;
    private byte[] label;
    private int flags;

    ThinReplica(Engine engine, CatalogEntry entry) {
        this.engine = engine;
        this.entry = entry;
        marks = new Marks(engine, entry);
        sizeBytes = entry.sizeBytes;
        label = entry.label;
        flags = entry.flags;
    }

    boolean isUsable() {
        return !deleted && engine.isOpen();
    }

    @Override
    public UUID id() {
        return entry.id;
    }

    @Override
    public UUID volumeId() {
        return entry.volumeId;
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        checkRange(offset, length, TRANSFER_BYTES_MAX);
        submit(new ReadRequest(this, offset, length, done));
    }

    @Override
    public void inspect(long offset, int length, InspectDone done) {
        checkRange(offset, length, TRANSFER_BYTES_MAX);
        submit(new ReadRequest(this, offset, length, done));
    }

    @Override
    public void write(long offset, ByteBuf data, Done done) {
        checkRange(offset, data.readableBytes(), TRANSFER_BYTES_MAX);
        submit(new ChangeRequest(this, offset, data, false, done));
    }

    @Override
    public void writeDurably(long offset, ByteBuf data, Done done) {
        checkRange(offset, data.readableBytes(), TRANSFER_BYTES_MAX);
        submit(new ChangeRequest(this, offset, data, true, done));
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        checkRange(offset, length, UNMAP_BYTES_MAX);
        submit(new ChangeRequest(this, ChangeRequest.Kind.UNMAP, offset, length, done));
    }

    @Override
    public void poison(long offset, int length, Done done) {
        checkRange(offset, length, UNMAP_BYTES_MAX);
        submit(new ChangeRequest(this, ChangeRequest.Kind.POISON, offset, length, done));
    }

    private void checkRange(long offset, int length, int lengthMax) {
        if (offset < 0
                || length <= 0
                || length > lengthMax
                || offset > sizeBytes - length
                || (offset | length) % BLOCK_BYTES != 0) {
            throw new IllegalArgumentException(length + " bytes at " + offset + " in a replica of " + sizeBytes);
        }
    }

    private void submit(StoreRequest request) {
        if (!isUsable()) {
            request.refuse();
            return;
        }
        if (request.changes()) {
            request.afterCommit = marks.mark(request.offset, request.length);
        }
        engine.beginWork();
        gate.submit(request);
    }

    /** Answers FAILED, and says so, unless the replica takes calls. */
    private boolean refuses(Done done) {
        if (!isUsable()) {
            engine.answer(() -> done.done(StoreStatus.FAILED));
        }
        return !isUsable();
    }

    @Override
    public void flush(Done done) {
        if (!refuses(done)) {
            awaitDurable(engine.begin(done));
        }
    }

    void awaitDurable(Done done) {
        engine.commits.await(Math.max(changedBeforeCommit, engine.cache.repairCommit()), done);
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        checkRange(offset, BLOCK_BYTES, BLOCK_BYTES);
        submit(new MappingRequest(this, offset, done));
    }

    @Override
    public long mappedBytes() {
        return (long) entry.mappingCount() * engine.geometry.extentBytes();
    }

    @Override
    public RoaringBitmap allocated() {
        return allocated(0, sizeBytes);
    }

    @Override
    public RoaringBitmap allocated(long offset, long length) {
        RoaringBitmap granules = new RoaringBitmap();
        long extentBytes = engine.geometry.extentBytes();
        for (long index = entry.nextIndex((int) (offset / extentBytes));
                index >= 0 && index * extentBytes < offset + length;
                index = entry.nextIndex((int) index + 1)) {
            cover(granules, index * extentBytes, extentBytes, GRANULE_BYTES);
        }
        gate.forEach(request -> {
            if (request.fills()) {
                cover(granules, request.offset, request.length, GRANULE_BYTES);
            }
        });
        return granules;
    }

    @Override
    public RoaringBitmap differences(UUID otherId) {
        RoaringBitmap granules = new RoaringBitmap();
        ThinReplica other = engine.replicas.get(otherId);
        if (other == null || other.deleted) {
            cover(granules, 0, sizeBytes, GRANULE_BYTES);
            return granules;
        }
        long extentBytes = engine.geometry.extentBytes();
        for (ThinReplica side : List.of(this, other)) {
            side.entry.forEachIndex(index -> {
                if (entry.extentAt(index) != other.entry.extentAt(index)) {
                    cover(granules, index * extentBytes, extentBytes, GRANULE_BYTES);
                }
            });
            side.gate.forEach(request -> {
                if (request.changes()) {
                    cover(granules, request.offset, request.length, GRANULE_BYTES);
                }
            });
        }
        return granules;
    }

    /** The regions whose coarse mark could go. */
    RoaringBitmap quietRegions() {
        RoaringBitmap changing = new RoaringBitmap();
        gate.forEach(request -> {
            if (request.changes()) {
                cover(changing, request.offset, request.length, engine.geometry.regionBytes());
            }
        });
        marks.noteBusy(changing);
        return marks.quietRegions();
    }

    private void cover(RoaringBitmap units, long offset, long length, int unitBytes) {
        if (offset < sizeBytes) {
            units.add(offset / unitBytes, Math.ceilDiv(Math.min(offset + length, sizeBytes), unitBytes));
        }
    }

    @Override
    public byte[] label() {
        return label.clone();
    }

    static byte[] checkedCopyOfLabel(byte[] label) {
        if (label.length > LABEL_BYTES_MAX) {
            throw new IllegalArgumentException("A label of " + label.length + " bytes");
        }
        return label.clone();
    }

    @Override
    public void storeLabel(byte[] newLabel, Done done) {
        byte[] stored = checkedCopyOfLabel(newLabel);
        if (refuses(done)) {
            return;
        }
        Done answer = engine.begin(done);
        int growth = stored.length - entry.label.length;
        if (growth > 0 && !engine.logHasRoom(growth, FREE_EIGHTHS_FOR_LABELS)) {
            answer.done(StoreStatus.NO_SPACE);
            return;
        }
        entry.label = stored;
        Records.label(engine.commits.records(), entry);
        showWhenDurable(() -> label = stored, answer);
    }

    @Override
    public void grow(long newSizeBytes, Done done) {
        if (!Catalog.isValidSize(newSizeBytes)) {
            throw new IllegalArgumentException("A replica of " + newSizeBytes + " bytes");
        }
        if (refuses(done)) {
            return;
        }
        Done answer = engine.begin(done);
        long size = Math.max(newSizeBytes, entry.sizeBytes);
        long growth = engine.catalog.entryBytes(size, 0) - engine.catalog.entryBytes(entry.sizeBytes, 0);
        if (growth > 0 && !engine.logHasRoom(growth, ThinPool.FREE_EIGHTHS_FOR_REPLICAS)) {
            answer.done(StoreStatus.NO_SPACE);
            return;
        }
        entry.sizeBytes = size;
        Records.grow(engine.commits.records(), entry);
        showWhenDurable(() -> sizeBytes = size, answer);
    }

    private void showWhenDurable(Runnable show, Done answer) {
        engine.commits.commit(status -> {
            if (status == StoreStatus.OK) {
                show.run();
            }
            answer.done(status);
        });
    }

    @Override
    public RoaringBitmap marks() {
        return marks.copy();
    }

    @Override
    public void addMarks(RoaringBitmap granules, Done done) {
        if (!refuses(done)) {
            engine.commits.await(marks.addAll(granules), engine.begin(done));
        }
    }

    @Override
    public void openMarkWindow() {
        marks.openWindow();
    }

    @Override
    public void clearMarksBeforeWindow() {
        if (isUsable()) {
            marks.clearBeforeWindow();
        }
    }

    @Override
    public boolean lostCache() {
        return (flags & Records.LOST_CACHE) != 0;
    }

    @Override
    public void clearLostCache(Done done) {
        if (!refuses(done)) {
            clearFlag(Records.LOST_CACHE, engine.begin(done));
        }
    }

    @Override
    public boolean sumsUnsure() {
        return (flags & Records.SUMS_UNSURE) != 0;
    }

    @Override
    public void clearSumsUnsure(Done done) {
        if (!refuses(done)) {
            Done answer = engine.begin(done);
            awaitDurable(status -> {
                if (status == StoreStatus.OK && !deleted) {
                    clearFlag(Records.SUMS_UNSURE, answer);
                } else {
                    answer.done(StoreStatus.FAILED);
                }
            });
        }
    }

    private void clearFlag(int flag, Done answer) {
        if ((flags & flag) == 0) {
            answer.done(StoreStatus.OK);
            return;
        }
        entry.flags &= ~flag;
        Records.flags(engine.commits.records(), entry);
        showWhenDurable(() -> flags &= ~flag, answer);
    }
}
