package io.stowage.store.io;

import static io.stowage.loop.Invariant.check;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.GRANULE_BYTES;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.CarriedChecksums;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import io.stowage.store.StoredReplica.BlocksDone;
import io.stowage.store.StoredReplica.BytesDone;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.StoredReplica.InspectDone;
import io.stowage.store.StoredReplica.MappingDone;
import io.stowage.store.StoredReplica.ReadDone;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.CatalogEditor;
import io.stowage.store.edit.Priority;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Change;
import io.stowage.store.journal.Journal;
import io.stowage.store.tree.Attempt;
import io.stowage.store.tree.Blocked;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** A replica as a map of blocks. Its size and label are shown as they are on disk, not as they will be. */
final class ThinReplica implements StoredReplica {
    private static final int UNMAP_BYTES_MAX = (1 << 30) + BLOCK_BYTES;

    private enum Life {
        BEING_CREATED,
        VISIBLE,
        DELETED
    }

    private final Calls calls;
    private final Reads reads;
    private final Writes writes;
    private final Clears clears;
    private final MapQueries queries;
    private final Journal journal;
    private final Admission admission;
    private final CatalogEditor editor;
    private final Catalog catalog;
    private final Function<UUID, @Nullable ThinReplica> others;
    private final ReplicaState state;
    private final CatalogEntry entry;
    private Life life = Life.BEING_CREATED;
    private long sizeBytes;
    private byte[] label;
    private long streakStart;
    private long streakEnd;

    /** @param others finds the visible replicas of the pool */
    ThinReplica(ReplicaServices services, ReplicaState state, Function<UUID, @Nullable ThinReplica> others) {
        calls = services.calls();
        reads = services.reads();
        writes = services.writes();
        clears = services.clears();
        queries = services.queries();
        journal = services.journal();
        admission = services.admission();
        editor = services.editor();
        catalog = services.catalog();
        this.others = others;
        this.state = state;
        entry = state.entry;
        sizeBytes = entry.sizeBytes();
        label = entry.label();
    }

    ReplicaState state() {
        return state;
    }

    void show() {
        if (life == Life.BEING_CREATED) {
            life = Life.VISIBLE;
        }
    }

    void hide() {
        life = Life.DELETED;
    }

    boolean isVisible() {
        return life == Life.VISIBLE;
    }

    void showLabel(byte[] durable) {
        label = durable;
    }

    private boolean refuses(Done done) {
        return calls.refuses(isVisible(), done);
    }

    @Override
    public UUID id() {
        return entry.id();
    }

    @Override
    public UUID volumeId() {
        return entry.volumeId();
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, int length, ReadDone done) {
        checkRange(offset, length, TRANSFER_BYTES_MAX, sizeBytes);
        submit(reads.read(state, offset, length, done));
    }

    @Override
    public void inspect(long offset, int length, InspectDone done) {
        checkRange(offset, length, TRANSFER_BYTES_MAX, sizeBytes);
        submit(reads.inspect(state, offset, length, done));
    }

    @Override
    public void write(long offset, ByteBuf data, Done done) {
        submitWrite(offset, data, null, false, done);
    }

    @Override
    public void writeDurably(long offset, ByteBuf data, Done done) {
        submitWrite(offset, data, null, true, done);
    }

    @Override
    public void write(long offset, ByteBuf data, CarriedChecksums checksums, boolean durable, Done done) {
        check(checksums.blocks() * BLOCK_BYTES == data.readableBytes(), "a write carries a checksum for each block");
        submitWrite(offset, data, checksums, durable, done);
    }

    private void submitWrite(
            long offset, ByteBuf data, @Nullable CarriedChecksums checksums, boolean durable, Done done) {
        checkRange(offset, data.readableBytes(), TRANSFER_BYTES_MAX, sizeBytes);
        streakStart = offset == streakEnd ? streakStart : offset;
        streakEnd = offset + data.readableBytes();
        submit(writes.write(state, offset, data, checksums, durable, streakEnd - streakStart, done));
    }

    @Override
    public void unmap(long offset, int length, Done done) {
        checkRange(offset, length, UNMAP_BYTES_MAX, sizeBytes);
        submit(clears.clear(state, offset, length, false, done));
    }

    @Override
    public void poison(long offset, int length, Done done) {
        checkRange(offset, length, UNMAP_BYTES_MAX, sizeBytes);
        submit(clears.clear(state, offset, length, true, done));
    }

    private void checkRange(long offset, long length, long lengthMax, long end) {
        if (offset < 0
                || length <= 0
                || length > lengthMax
                || offset > end - length
                || (offset | length) % BLOCK_BYTES != 0) {
            throw new IllegalArgumentException(length + " bytes at " + offset + " in a replica of " + sizeBytes);
        }
    }

    private void submit(StoreRequest request) {
        if (!isVisible() || !calls.isOpen()) {
            calls.answer(() -> request.answer(StoreStatus.FAILED));
            return;
        }
        if (request.changes()) {
            // A mark that waited for a full host would keep the request in flight, and so hold up a deletion.
            if (admission.isRefused(request.fills() ? Priority.OVERWRITE : Priority.CATALOG)
                    && state.marks.needsRecord(request.offset(), request.length())) {
                calls.answer(() -> request.answer(StoreStatus.NO_SPACE));
                return;
            }
            state.marks.mark(request.offset(), request.length());
        }
        calls.begin();
        state.gate.submit(request);
    }

    @Override
    public void flush(Done done) {
        if (!refuses(done)) {
            journal.await(state.changedBeforeCommit(), calls.begin(done));
        }
    }

    @Override
    public void mapping(long offset, MappingDone done) {
        checkRange(offset, BLOCK_BYTES, BLOCK_BYTES, sizeBytes);
        submit(queries.mapping(state, offset, sizeBytes, done));
    }

    @Override
    public long mappedBytes() {
        return entry.map().mappedBlocks() * BLOCK_BYTES;
    }

    @Override
    public long mapVersion() {
        return ((long) entry.map().number() << Integer.SIZE) + entry.map().version();
    }

    @Override
    public RoaringBitmap allocated() {
        return allocated(0, sizeBytes);
    }

    @Override
    public RoaringBitmap allocated(long offset, long length) {
        RoaringBitmap granules =
                queries.coarseDifferences(entry.map().tree(), null, offset, Math.min(sizeBytes, offset + length));
        state.gate.cover(RequestGate.Passing::fills, 0, sizeBytes, GRANULE_BYTES, granules);
        return granules;
    }

    @Override
    public RoaringBitmap differences(UUID otherId) {
        ThinReplica other = others.apply(otherId);
        if (other == null) {
            return RoaringBitmap.bitmapOfRange(0, Math.ceilDiv(sizeBytes, GRANULE_BYTES));
        }
        RoaringBitmap granules =
                queries.coarseDifferences(entry.map().tree(), other.entry.map().tree(), 0, sizeBytes);
        state.gate.cover(RequestGate.Passing::changes, 0, sizeBytes, GRANULE_BYTES, granules);
        other.state.gate.cover(RequestGate.Passing::changes, 0, sizeBytes, GRANULE_BYTES, granules);
        return granules;
    }

    @Override
    public void changedBlocks(@Nullable UUID otherId, long offset, long length, BlocksDone done) {
        checkRange(offset, length, SCAN_BYTES_MAX, SIZE_BYTES_MAX + SCAN_BYTES_MAX);
        ThinReplica other = otherId == null ? null : others.apply(otherId);
        if (!calls.refuses(
                isVisible() && (otherId == null || other != null), status -> done.done(status, new RoaringBitmap()))) {
            queries.changedBlocks(state, other == null ? null : other.state, offset, length, done);
        }
    }

    @Override
    public void bytesNotIn(UUID otherId, BytesDone done) {
        ThinReplica other = others.apply(otherId);
        if (!calls.refuses(isVisible() && other != null, status -> done.done(status, 0))) {
            queries.bytesApart(state, requireNonNull(other).state, done);
        }
    }

    @Override
    public void ownBytes(BytesDone done) {
        if (!refuses(status -> done.done(status, 0))) {
            queries.bytesApart(state, null, done);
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

    static void checkSize(long bytes) {
        if (!CatalogEntry.isValidSize(bytes)) {
            throw new IllegalArgumentException("A replica of " + bytes + " bytes");
        }
    }

    /** Within an edit: the record of a new label, once there is room for it. */
    Change labelRecord(byte[] newLabel) throws Blocked {
        admission.forLabel(newLabel.length - entry.label().length);
        return new CatalogChange.Label(entry.serial(), newLabel);
    }

    @Override
    public void storeLabel(byte[] newLabel, Done done) {
        byte[] stored = checkedCopyOfLabel(newLabel);
        change(stored.length, () -> journal.add(labelRecord(stored)), () -> label = stored, done);
    }

    @Override
    public void grow(long newSizeBytes, Done done) {
        checkSize(newSizeBytes);
        change(
                0,
                () -> {
                    long size = Math.max(newSizeBytes, entry.sizeBytes());
                    admission.forReplica(catalog.bytesOf(size, 0) - catalog.bytesOf(entry.sizeBytes(), 0));
                    journal.add(new CatalogChange.Grow(entry.serial(), size));
                },
                () -> sizeBytes = Math.max(sizeBytes, newSizeBytes),
                done);
    }

    private void change(int labelBytes, Attempt addRecord, Runnable show, Done done) {
        if (refuses(done)) {
            return;
        }
        Done answer = calls.begin(done);
        CatalogEditor.Edit edit = () -> {
            if (!catalog.holds(entry)) {
                return StoreStatus.FAILED;
            }
            addRecord.run();
            return StoreStatus.OK;
        };
        editor.edit(labelBytes, edit, status -> {
            if (status == StoreStatus.OK) {
                show.run();
            }
            answer.done(status);
        });
    }

    @Override
    public RoaringBitmap marks() {
        return state.marks.copy();
    }

    @Override
    public void addMarks(RoaringBitmap granules, Done done) {
        if (!refuses(done)) {
            Done answer = calls.begin(done);
            state.marks.addAll(granules);
            state.marks.whenDurable(
                    0, entry.sizeBytes(), () -> answer.done(calls.hasFailed() ? StoreStatus.FAILED : StoreStatus.OK));
        }
    }

    @Override
    public void openMarkWindow() {
        state.marks.openWindow();
    }

    @Override
    public void clearMarksBeforeWindow() {
        if (isVisible() && calls.isOpen()) {
            state.marks.clearBeforeWindow();
        }
    }

    @Override
    public boolean lostCache() {
        return state.has(CatalogEntry.LOST_CACHE);
    }

    @Override
    public void clearLostCache(Done done) {
        clearFlag(CatalogEntry.LOST_CACHE, done);
    }

    @Override
    public boolean sumsUnsure() {
        return state.has(CatalogEntry.CHECKSUMS_UNSURE);
    }

    @Override
    public void clearSumsUnsure(Done done) {
        if (sumsUnsure()) {
            clearFlag(CatalogEntry.CHECKSUMS_UNSURE, done);
        } else {
            flush(done);
        }
    }

    private void clearFlag(int flag, Done done) {
        if (state.has(flag)) {
            change(
                    0,
                    () -> journal.add(new CatalogChange.Flags(entry.serial(), entry.flags() & ~flag)),
                    () -> state.clear(flag),
                    done);
        } else if (!refuses(done)) {
            calls.begin(done).done(StoreStatus.OK);
        }
    }
}
