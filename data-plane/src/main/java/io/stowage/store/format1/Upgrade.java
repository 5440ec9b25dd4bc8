package io.stowage.store.format1;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.format.Refusal.damagedUnless;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.PoolSettings;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.ExtentSuperblock;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Inheritance;
import io.stowage.store.format.MirroredBlocks;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Superblock;
import io.stowage.store.journal.CatalogChange;
import io.stowage.store.journal.CheckpointBlocks;
import io.stowage.store.journal.SpaceChange;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a pool of format 1, however it was left, into one of format 2 that counts as closed. It moves no data. */
public final class Upgrade {
    private static final Logger LOG = LoggerFactory.getLogger(Upgrade.class);

    private final PoolDisk disk;
    private final ExtentSuperblock old;
    private final ExtentLayout layout;
    private final PoolSettings settings;
    private final RandomGenerator random;
    private final Consumer<Refusal> refused;
    private final ExtentCatalog catalog;
    private int frames;

    public Upgrade(
            PoolDisk disk,
            ExtentSuperblock old,
            PoolSettings settings,
            RandomGenerator random,
            Consumer<Refusal> refused) {
        this.disk = disk;
        this.old = old;
        this.settings = settings;
        this.random = random;
        this.refused = refused;
        layout = old.layout();
        catalog = new ExtentCatalog(layout);
    }

    /** Reads the log, and writes nothing. */
    public void read(Runnable then) {
        IntConsumer replayed = count -> {
            frames = count;
            then.run();
        };
        new ExtentLogReader(disk, old, catalog, replayed, refused).start();
    }

    /**
     * Goes on with the new superblock, also if the disk has failed. The disk has been flushed, and both old superblocks
     * name the log that was read.
     */
    public void write(MemorySegment scratchMemory, UUID bootId, Consumer<Superblock> then) {
        try {
            BitSet logged = catalog.usedExtents();
            ExtentScratch scratch = ExtentScratch.resume(scratchMemory, old, frames, bootId);
            if (scratch != null) {
                scratch.addTo(catalog, logged);
            } else if (old.session() != Root.CLOSED) {
                flagAfterPowerCut();
            }
            List<MirroredBlocks.Block> blocks = new ArrayList<>();
            Superblock root = plan(scratch == null ? logged : catalog.usedExtents(), logged, blocks);
            Runnable writeNew = () -> new MirroredBlocks(disk, old.poolId())
                    .write(blocks, () -> disk.flushIfWritten(() -> switchTo(root, then)));
            if (scratch == null) {
                writeNew.run();
            } else {
                scratch.writeTables(disk, writeNew);
            }
        } catch (Refusal e) {
            refused.accept(e);
        }
    }

    private void flagAfterPowerCut() {
        LOG.warn("{} was not closed, and its scratch is gone, as after a power cut", disk.name());
        catalog.savedMarks.clear();
        for (ExtentReplica replica : catalog.replicas()) {
            if (!replica.regions.isEmpty()) {
                replica.flags(CatalogEntry.ALL_FLAGS);
            }
        }
    }

    private Superblock plan(BitSet used, BitSet logged, List<MirroredBlocks.Block> blocks) throws Refusal {
        List<ExtentFamily> families = catalog.families();
        RunTable runs = new RunTable(catalog, families);
        damagedUnless(runs.firstKeys().length <= layout.logFrames(), "it holds more than its log has room for");
        Inheritance inheritance = new Inheritance(layout, 1 - old.log(), runs.firstKeys().length);
        // The journal takes the place of the log that is still needed, and is empty until that is not.
        Geometry geometry = new Geometry(
                disk.sizeBytes(),
                Math.min(settings.pageBlocks(), layout.entriesPerTableBlock()),
                settings.fanout(),
                settings.chunkBlocks(),
                layout.regionGranules(),
                Math.min(Math.max(layout.logFrames() / 2, 32), Geometry.JOURNAL_FRAMES_MAX),
                layout.logPlace(0, old.log()),
                layout.logPlace(1, old.log()),
                inheritance);
        ByteBuf records = Unpooled.buffer();
        new SpaceChange.RunKeys(runs.firstKeys()).write(records);
        UpgradedCatalog replicas = new UpgradedCatalog(geometry, layout, records);
        for (int family = 0; family < families.size(); family++) {
            replicas.writeFamily(families.get(family), runs.firstMember(family));
        }
        logged.or(used);
        UpgradedSpace space = new UpgradedSpace(geometry, used, logged, random);
        space.build(records);
        writeFineMarks(records);
        List<NodeRef> chain = new ArrayList<>();
        while (chain.size() < CheckpointBlocks.countFor(records)) {
            chain.add(space.nextNode());
        }
        blocks.addAll(runs.blocks(inheritance));
        blocks.addAll(space.nodes());
        blocks.addAll(CheckpointBlocks.of(records, chain));
        return Superblock.first(old.poolId(), geometry, old.sequence() + 1, chain.getFirst(), random.nextLong());
    }

    /** While they take no more than an eighth of the log. The other regions come back wholly marked. */
    private void writeFineMarks(ByteBuf records) {
        long end = records.writerIndex() + (long) layout.logFrames() * BLOCK_BYTES / 8;
        // A region may have been saved twice, and then both count.
        Map<List<Integer>, BitSet> merged = new LinkedHashMap<>();
        for (SavedMarks saved : catalog.savedMarks) {
            merged.computeIfAbsent(List.of(saved.serial(), saved.region()), _ -> new BitSet())
                    .or(saved.granules());
        }
        merged.forEach((key, granules) -> {
            if (records.writerIndex() < end) {
                new CatalogChange.FineMarks(new SavedMarks(key.getFirst(), key.getLast(), granules)).write(records);
            }
        });
    }

    private void switchTo(Superblock root, Consumer<Superblock> then) {
        RootSector.writeBoth(disk, root, () -> {
            if (!disk.failed()) {
                LOG.info("{} is now a pool of format 2, which release 0.1.0 cannot open", disk.name());
            }
            then.accept(root);
        });
    }
}
