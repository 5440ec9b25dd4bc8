package io.stowage.store.io;

import static java.util.Objects.requireNonNull;

import io.stowage.loop.Loop;
import io.stowage.loop.Waiters;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica.Done;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.edit.CatalogEditor;
import io.stowage.store.format.Geometry;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.Change;
import io.stowage.store.journal.Journal;
import io.stowage.store.marks.MarkSlots;
import io.stowage.store.marks.MarkSweeper;
import io.stowage.store.marks.Marks;
import io.stowage.store.tree.Blocked;
import io.stowage.store.upkeep.Reaper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The replicas of an open pool: their creation, cloning, reverting and deletion, and their marks as a whole. */
public final class Replicas {
    /** A deletion's answer waits this long for the space. */
    private static final Duration FREEING_WAIT = Duration.ofMillis(500);

    private final ReplicaServices services;
    private final Calls calls;
    private final Journal journal;
    private final CatalogEditor editor;
    private final Catalog catalog;
    private final Loop loop;
    private final Reaper reaper;
    private final MarkSlots markSlots;
    private final Geometry geometry;
    private final MarkSweeper sweeper;

    /** From the record of its creation to the end of its deletion. */
    private final Map<UUID, ThinReplica> replicas = new LinkedHashMap<>();

    public Replicas(ReplicaServices services, Loop loop, Reaper reaper, MarkSlots markSlots, Geometry geometry) {
        this.services = services;
        this.loop = loop;
        this.reaper = reaper;
        this.markSlots = markSlots;
        this.geometry = geometry;
        calls = services.calls();
        journal = services.journal();
        editor = services.editor();
        catalog = services.catalog();
        sweeper = new MarkSweeper(loop, this::sweep);
    }

    /**
     * Brings the replicas of the catalog to life.
     *
     * @param savedMarks hands over each region's fine marks, with their slot
     */
    public void restore(Consumer<ObjIntConsumer<SavedMarks>> savedMarks) {
        record Starting(Marks marks, RoaringBitmap restored) {}
        Map<Integer, Starting> bySerial = new LinkedHashMap<>();
        for (CatalogEntry entry : catalog.entries()) {
            ThinReplica replica = add(entry);
            replica.show();
            bySerial.put(entry.serial(), new Starting(replica.state().marks, new RoaringBitmap()));
        }
        savedMarks.accept((saved, slot) -> {
            Starting starting = bySerial.get(saved.serial());
            if (starting != null) {
                starting.marks.restore(saved, slot, starting.restored);
            } else if (slot != Marks.NO_SLOT) {
                markSlots.free(slot);
            }
        });
        bySerial.values().forEach(starting -> starting.marks.restoreRest(starting.restored));
    }

    private ThinReplica add(CatalogEntry entry) {
        Marks marks = new Marks(entry, geometry, editor, markSlots, sweeper::arm);
        ThinReplica replica = new ThinReplica(services, new ReplicaState(entry, marks), this::visible);
        replicas.put(entry.id(), replica);
        return replica;
    }

    List<ThinReplica> visible() {
        return replicas.values().stream().filter(ThinReplica::isVisible).toList();
    }

    @Nullable
    ThinReplica visible(UUID id) {
        ThinReplica replica = replicas.get(id);
        return replica != null && replica.isVisible() ? replica : null;
    }

    /** @param sourceId null for an empty replica */
    void create(@Nullable UUID sourceId, UUID id, UUID volumeId, long sizeBytes, byte[] label, Done done) {
        ThinReplica.checkSize(sizeBytes);
        byte[] stored = ThinReplica.checkedCopyOfLabel(label);
        ThinReplica source = sourceId == null ? null : visible(sourceId);
        if (calls.refuses(sourceId == null || source != null, done)) {
            return;
        }
        Done answer = calls.begin(done);
        Done shown = status -> {
            if (status == StoreStatus.OK) {
                Optional.ofNullable(replicas.get(id)).ifPresent(ThinReplica::show);
            }
            answer.done(status);
        };
        if (source == null) {
            editor.edit(stored.length, () -> add(null, id, volumeId, sizeBytes, stored), shown);
        } else if (source.sumsUnsure()) {
            answer.done(StoreStatus.CORRUPT);
        } else {
            // Later requests need not wait for the commit: they will find the blocks shared.
            source.state()
                    .gate
                    .exclusively(resume -> editor.edit(
                            stored.length,
                            () -> add(source.state().entry, id, volumeId, sizeBytes, stored),
                            () -> calls.answer(resume),
                            shown));
        }
    }

    private StoreStatus add(@Nullable CatalogEntry source, UUID id, UUID volumeId, long sizeBytes, byte[] label)
            throws Blocked {
        if (replicas.containsKey(id) || (source != null && sizeBytes < source.sizeBytes())) {
            return StoreStatus.FAILED;
        }
        if (replicas.size() >= Catalog.REPLICAS_MAX) {
            return StoreStatus.NO_SPACE;
        }
        services.admission().forReplica(catalog.bytesOf(sizeBytes, label.length));
        int serial = catalog.nextNumber();
        journal.add(new CatalogChange.Create(serial, id, volumeId, sizeBytes, serial));
        journal.add(new CatalogChange.Label(serial, label));
        if (source != null) {
            journal.add(new CatalogChange.Share(serial, source.serial(), catalog.nextNumber()));
        }
        add(requireNonNull(catalog.find(serial)));
        return StoreStatus.OK;
    }

    void revert(UUID id, UUID sourceId, byte[] label, Done done) {
        byte[] stored = ThinReplica.checkedCopyOfLabel(label);
        ThinReplica replica = visible(id);
        ThinReplica source = visible(sourceId);
        if (replica == null || source == null || id.equals(sourceId) || !calls.isOpen()) {
            calls.refuses(false, done);
            return;
        }
        Done answer = calls.begin(done);
        if (source.sumsUnsure()) {
            answer.done(StoreStatus.CORRUPT);
            return;
        }
        // Both turns are taken now, so every gate has its tasks in the order of the calls, and none waits in a circle.
        List<Runnable> resumes = new ArrayList<>();
        Consumer<Runnable> atRest = resume -> {
            resumes.add(resume);
            if (resumes.size() == 2) {
                revertAtRest(replica, source.state().entry, stored, status -> {
                    answer.done(status);
                    resumes.forEach(calls::answer);
                });
            }
        };
        replica.state().gate.exclusively(atRest);
        source.state().gate.exclusively(atRest);
    }

    private void revertAtRest(ThinReplica replica, CatalogEntry source, byte[] label, Done done) {
        CatalogEntry entry = replica.state().entry;
        BlockMap old = entry.map();
        CatalogEditor.Edit edit = () -> {
            if (entry.sizeBytes() < source.sizeBytes()) {
                return StoreStatus.FAILED;
            }
            Change labelRecord = replica.labelRecord(label);
            journal.add(new CatalogChange.Share(entry.serial(), source.serial(), catalog.nextNumber()));
            journal.add(labelRecord);
            return StoreStatus.OK;
        };
        editor.edit(label.length, edit, status -> {
            if (status == StoreStatus.OK) {
                replica.showLabel(label);
                if (old.isRetired()) {
                    reaper.free(old, () -> {});
                }
            }
            done.done(status);
        });
    }

    void delete(UUID id, Done done) {
        if (calls.refuses(true, done)) {
            return;
        }
        Done answer = calls.begin(done);
        ThinReplica replica = replicas.get(id);
        if (replica == null) {
            answer.done(StoreStatus.OK);
            return;
        }
        replica.hide();
        ReplicaState state = replica.state();
        state.gate.exclusively(resume -> {
            Done freeSlots = state.marks.slotsFreer();
            editor.delete(state.entry, status -> {
                freeSlots.done(status);
                calls.answer(resume);
                // A second call for it finds it gone.
                if (replicas.remove(id, replica)
                        && status == StoreStatus.OK
                        && state.entry.map().isRetired()) {
                    answerWhenFreed(state.entry.map(), answer);
                } else {
                    answer.done(status);
                }
            });
        });
    }

    private void answerWhenFreed(BlockMap map, Done answer) {
        Waiters once = new Waiters();
        Loop.Timer timer = loop.schedule(FREEING_WAIT, once::wake);
        once.add(timer::cancel);
        once.add(() -> answer.done(StoreStatus.OK));
        reaper.free(map, once::wake);
    }

    private boolean sweep() {
        boolean idleLeft = false;
        for (ThinReplica replica : calls.isOpen() ? visible() : List.<ThinReplica>of()) {
            RoaringBitmap changing = new RoaringBitmap();
            replica.state()
                    .gate
                    .cover(RequestGate.Passing::changes, 0, replica.sizeBytes(), geometry.regionBytes(), changing);
            idleLeft |= replica.state().marks.sweep(changing);
        }
        return idleLeft;
    }

    /** No call is in flight, and none will come. Hands over the records of the marks. */
    void close(Consumer<Change> records) {
        sweeper.stop();
        visible().forEach(replica -> replica.state().marks.save(records));
    }
}
