package io.stowage.store.check;

import io.stowage.disk.Disk;
import io.stowage.loop.Loop;
import io.stowage.store.catalog.BlockMap;
import io.stowage.store.catalog.Family;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.open.LeftScratch;
import io.stowage.store.open.PoolContents;
import io.stowage.store.open.PoolReader;
import io.stowage.store.space.Capacity;
import io.stowage.store.space.PlaceSet;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.Tree;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One check of one pool that is not open: closed, killed, or cut off from power. */
public final class PoolCheck {
    private static final long CACHE_BYTES = 4 << 20;

    /**
     * What to check, and with what.
     *
     * @param data also read every data block
     * @param claimBytesMax for a bit of each place: 32 MiB serve one pass over a TiB
     */
    public record Options(boolean data, long claimBytesMax, LeftScratch.Source scratch) {}

    private final PoolDisk disk;
    private final Loop loop;
    private final Options options;
    private final Consumer<CheckReport> checked;
    private final Consumer<String> refused;
    private final Findings findings = new Findings();
    private final PlaceSet damagedCopies = new PlaceSet();
    private long unownedBlocks;

    /**
     * Takes the disk, and closes it before either callback runs.
     *
     * @param refused takes a sentence that says why the pool could not be checked
     */
    public PoolCheck(
            String name,
            Disk disk,
            Loop loop,
            Options options,
            Consumer<CheckReport> checked,
            Consumer<String> refused) {
        this.disk = new PoolDisk(name, disk, loop);
        this.loop = loop;
        this.options = options;
        this.checked = checked;
        this.refused = refused;
    }

    public void start() {
        CacheMemory cache = new CacheMemory(CACHE_BYTES, ByteBuffer::allocate);
        new PoolReader(disk, loop, cache, options.scratch, this::damagedCopy, this::refuse).read(this::check);
    }

    private void damagedCopy(long place) {
        if (!damagedCopies.contains(place)) {
            damagedCopies.add(new Run(place, 1));
            findings.add(Problem.Kind.DAMAGED_COPY, "the copy of metadata in block " + place + " is damaged");
        }
    }

    private void refuse(Refusal refusal) {
        String sentence = disk.name() + " " + refusal.getMessage();
        if (refusal.isDamage()) {
            findings.add(Problem.Kind.CANNOT_OPEN, sentence);
            end(() -> checked.accept(findings.report(null)));
        } else {
            end(() -> refused.accept(sentence));
        }
    }

    private void check(PoolContents pool) {
        for (int copy : pool.staleSuperblocks()) {
            findings.note("The " + (copy == 0 ? "first" : "last") + " superblock is damaged or out of date, as after a"
                    + " crash or when the disk has grown. The next opening writes it anew.");
        }
        Owners owners = new Owners(pool);
        DataCheck data = options.data ? new DataCheck(disk, pool, owners, findings) : null;
        pass(pool, owners, 0, data, (maps, space) -> {
            maps.finish();
            compareCounts(pool, maps, space);
            checkCatalogFits(pool);
            CheckReport.Summary summary = new CheckReport.Summary(
                    pool.root().poolId(),
                    pool.root().poolBytes(),
                    pool.left(),
                    pool.catalog().entries().size(),
                    pool.catalog().retired().size(),
                    maps.dataBlocks(),
                    maps.nodeBlocks() + space.nodeBlocks(),
                    data == null ? 0 : data.verifiedBlocks(),
                    data == null ? 0 : data.unsureBlocks());
            end(() -> checked.accept(findings.report(summary)));
        });
    }

    /** Checks the places from that chunk on. Each pass walks all maps, and what they count is the same in each. */
    private void pass(
            PoolContents pool,
            Owners owners,
            int firstChunk,
            @Nullable DataCheck data,
            BiConsumer<MapCensus, SpaceCensus> then) {
        Geometry geometry = pool.root().geometry();
        int chunks = Math.clamp(
                options.claimBytesMax / (geometry.chunkBlocks() / Byte.SIZE), 1, geometry.chunkCount() - firstChunk);
        boolean last = firstChunk + chunks == geometry.chunkCount();
        Claims claims = new Claims(geometry, firstChunk, chunks, findings);
        Findings ofWalk = last ? findings : new Findings();
        MapCensus maps = new MapCensus(pool, owners, claims, ofWalk, last ? data : null);
        SpaceCensus space = new SpaceCensus(claims, ofWalk);

        List<Consumer<Runnable>> walks = new ArrayList<>();
        for (Family family : pool.catalog().families()) {
            List<Tree> trees = family.maps().stream().map(BlockMap::tree).toList();
            walks.add(ended -> new TreeWalk(disk, loop, pool, trees, maps).start(() -> loop.execute(ended)));
        }
        walks.add(new TreeWalk(disk, loop, pool, List.of(pool.space().tree()), space)::start);
        disk.inLanes(1, walks.iterator(), () -> {
            boolean complete = maps.isComplete() && space.isComplete();
            new SpaceComparison(loop, pool, claims, findings, complete).start(unowned -> {
                unownedBlocks += unowned;
                if (last) {
                    then.accept(maps, space);
                } else {
                    loop.execute(() -> pass(pool, owners, firstChunk + chunks, data, then));
                }
            });
        });
    }

    private void compareCounts(PoolContents pool, MapCensus maps, SpaceCensus space) {
        if (maps.isComplete() && space.isComplete()) {
            compare(
                    "the replicas",
                    maps.dataBlocks() + maps.nodeBlocks(),
                    pool.space().replicaBlocks());
            compare("the space map's nodes", space.nodeBlocks(), pool.space().ownBlocks());
        } else {
            findings.note("Some nodes could not be followed, so the pool's counts were not checked, and "
                    + unownedBlocks + " used blocks have no known owner.");
        }
    }

    private void checkCatalogFits(PoolContents pool) {
        long needed =
                Capacity.CHECKPOINT_COPIES * Capacity.blocksFor(pool.catalog().bytesMax());
        long unused = pool.root().geometry().endPlace()
                - pool.space().replicaBlocks()
                - pool.space().ownBlocks();
        if (needed > unused) {
            findings.add(
                    Problem.Kind.OVERSIZED_CATALOG,
                    "checkpoints of its replicas may need " + needed + " blocks, and " + unused + " are unused");
        }
    }

    private void compare(String owner, long owned, long counted) {
        if (owned != counted) {
            findings.add(Problem.Kind.WRONG_COUNT, owner + " own " + owned + " blocks, and the pool counts " + counted);
        }
    }

    private void end(Runnable answer) {
        disk.stop(() -> disk.close(answer));
    }
}
