package io.stowage.store.open;

import static io.stowage.store.format.Refusal.damagedUnless;

import io.stowage.disk.Scratch;
import io.stowage.loop.Loop;
import io.stowage.store.Pool;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.edit.Admission;
import io.stowage.store.edit.CatalogEditor;
import io.stowage.store.edit.PageEditor;
import io.stowage.store.edit.PageMover;
import io.stowage.store.edit.Sharing;
import io.stowage.store.edit.TreeEditor;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import io.stowage.store.format.Superblocks;
import io.stowage.store.io.Calls;
import io.stowage.store.io.Clears;
import io.stowage.store.io.Closer;
import io.stowage.store.io.Growth;
import io.stowage.store.io.MapQueries;
import io.stowage.store.io.Reads;
import io.stowage.store.io.ReplicaServices;
import io.stowage.store.io.Replicas;
import io.stowage.store.io.ThinPool;
import io.stowage.store.io.WritePlanner;
import io.stowage.store.io.WriteSlots;
import io.stowage.store.io.Writes;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.CheckpointRecords;
import io.stowage.store.journal.Checkpointer;
import io.stowage.store.journal.Journal;
import io.stowage.store.journal.JournalReader;
import io.stowage.store.marks.MarkSlots;
import io.stowage.store.marks.Marks;
import io.stowage.store.space.Allocator;
import io.stowage.store.space.Capacity;
import io.stowage.store.space.FreeSpace;
import io.stowage.store.space.SpaceMap;
import io.stowage.store.tree.NodeCache;
import io.stowage.store.upkeep.Activity;
import io.stowage.store.upkeep.Compactor;
import io.stowage.store.upkeep.Discarder;
import io.stowage.store.upkeep.Folder;
import io.stowage.store.upkeep.Prewriter;
import io.stowage.store.upkeep.Reaper;
import io.stowage.store.upkeep.Upkeep;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds and wires the parts of an open pool, and takes them through recovery. No part holds it. */
final class Engine {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);

    private final PoolDisk disk;
    private final StoredState state;
    private final Journal journal;
    private final Admission admission;
    private final Reaper reaper;
    private final Upkeep upkeep;
    private final WriteSlots writeSlots;
    private final MarkSlots markSlots;
    private final Replicas replicas;
    private final Growth growth;
    private final ThinPool pool;

    Engine(
            PoolHost host,
            PoolDisk disk,
            StoredState state,
            JournalReader.End end,
            Scratch scratch,
            ScratchMemory memory) {
        this.disk = disk;
        this.state = state;
        Loop loop = host.loop();
        Superblocks superblocks = state.superblocks;
        Geometry geometry = superblocks.geometry();
        NodeCache nodes = state.nodes;
        Catalog catalog = state.catalog;
        SpaceMap space = state.space;
        FreeSpace free = state.free;
        long[] runKeys = state.runKeys();

        journal = new Journal(disk, loop, memory, state.applier, free, superblocks.current(), end);
        Allocator allocator = new Allocator(space, free, host.random());
        Capacity capacity = new Capacity(
                space, free, () -> catalog.bytesMax() + (long) runKeys.length * Long.BYTES, host.settings());
        CheckpointRecords records = new CheckpointRecords(catalog, space, free, capacity, runKeys);
        Checkpointer checkpointer = new Checkpointer(
                loop, disk, superblocks, state.blocks, nodes, journal, free, allocator, records, state.chain);

        admission = new Admission(disk, nodes, journal, checkpointer, space, free, allocator, capacity);
        Sharing sharing = new Sharing(catalog, nodes, true);
        TreeEditor trees = new TreeEditor(nodes, journal, allocator, admission, state.inherited);
        PageEditor pages = new PageEditor(catalog, journal, trees, sharing, admission, geometry, state.inherited);
        PageMover mover = new PageMover(catalog, nodes, journal, trees, pages, admission);
        CatalogEditor editor = new CatalogEditor(nodes, catalog, journal, admission);

        Activity activity = new Activity();
        reaper = new Reaper(loop, nodes, journal, admission, sharing, trees, pages, geometry);
        upkeep = new Upkeep(
                loop,
                disk,
                journal,
                checkpointer,
                allocator,
                activity,
                reaper,
                new Folder(loop, nodes, journal, admission, trees, space, capacity),
                new Discarder(loop, disk, nodes, space, free, admission, activity),
                new Compactor(loop, disk, nodes, catalog, editor, mover, allocator, free, admission, activity));

        Calls calls = new Calls(loop, disk, activity);
        writeSlots = new WriteSlots(memory, disk, nodes, catalog, pages, admission, geometry);
        markSlots = new MarkSlots(memory, geometry);
        WritePlanner planner = new WritePlanner(disk, journal, pages, admission, allocator, free);
        ReplicaServices services = new ReplicaServices(
                calls,
                new Reads(calls, disk, nodes, geometry),
                new Writes(calls, disk, nodes, journal, pages, planner, writeSlots, admission, geometry),
                new Clears(calls, loop, nodes, journal, pages, geometry),
                new MapQueries(calls, loop, nodes, catalog, geometry),
                journal,
                admission,
                editor,
                catalog);
        replicas = new Replicas(services, loop, reaper, markSlots, geometry);
        growth = new Growth(disk, superblocks, free, admission);
        Closer closer = new Closer(loop, calls, disk, superblocks, journal, upkeep, replicas, nodes, scratch);
        pool = new ThinPool(superblocks, calls, disk, journal, capacity, replicas, growth, closer);

        journal.onSharedFlush(new Prewriter(disk, nodes, allocator, admission, geometry)::keepAhead);
        disk.onCacheLost(memory::invalidate);
        disk.onFailure(() -> loop.execute(admission::wake));
    }

    /** Sets up the marks and flags, in the scratch alone. */
    void recover(PoolContents.Left left) throws Refusal {
        Catalog catalog = state.catalog;
        damagedUnless(journal.hasRoom(0, 0), "it holds more than its log has room for");
        switch (left) {
            case CLOSED ->
                replicas.restore(taker -> catalog.savedMarks().forEach(saved -> taker.accept(saved, Marks.NO_SLOT)));
            case KILLED -> {
                LOG.info("{} was not closed, and resumes from its scratch", disk.name());
                replicas.restore(markSlots::recover);
            }
            case POWER_CUT -> {
                int flagged = catalog.unflaggedWithMarks().size();
                LOG.warn(
                        "{} was not closed, and its scratch is gone, as after a power cut: {} replicas may lack"
                                + " unflushed writes",
                        disk.name(),
                        flagged);
                if (flagged > 0) {
                    damagedUnless(journal.hasRoom(1, 0), "it holds more than its log has room for");
                    journal.add(new CatalogChange.PowerCut());
                    journal.publish();
                }
                replicas.restore(_ -> {});
            }
        }
        catalog.savedMarks().clear();
    }

    /** Names this opening in the superblocks, and makes what was recovered durable. Also goes on if the disk fails. */
    void start(Superblock.Opening opening, Consumer<Pool> then) {
        disk.flushIfWritten(() -> state.superblocks.update(root -> root.with(opening), () -> {
            journal.start(state.superblocks.current());
            disk.waitForHost(() -> {
                upkeep.hostIsFull();
                admission.wake();
            });
            // The pages of those writes are mostly dirty. A checkpoint that came first would make them need copies.
            commitAll(() -> writeSlots.findLanded(landed -> {
                upkeep.start();
                state.catalog.retired().forEach(map -> reaper.free(map, () -> {}));
                writeSlots.recover(landed, () -> commitAll(() -> growth.grow(0, _ -> then.accept(pool))));
            }));
        }));
    }

    private void commitAll(Runnable then) {
        journal.flushBeforeNextBatch();
        journal.commit(_ -> then.run());
    }
}
