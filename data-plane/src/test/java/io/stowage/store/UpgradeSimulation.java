package io.stowage.store;

import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.disk.Disk;
import io.stowage.sim.SimCheck;
import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimStorage;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.check.Problem;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.Superblock;
import io.stowage.store.open.PoolHost;
import io.stowage.store.tree.CacheMemory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** One seed: a pool of format 1 is upgraded under crashes and damage, compared with what it held, used, and emptied. */
final class UpgradeSimulation {
    private static final String PATH = "disk";
    private static final int LIVES = 3;
    private static final long FOREIGN_STAMP = 1L << 40;

    /** The documented refusal, which the tiny logs of these pools meet in about one seed of 500. */
    @SuppressWarnings("serial")
    private static final class NoRoomForUpgrade extends RuntimeException {}

    private final SplittableRandom random;
    private final SimLoop loop = new SimLoop();
    private final PoolSettings settings;
    private final SimStorage storage;
    private final SimDisk disk;
    private final ExtentLayout layout;
    private final Workload work;

    /** The copy of the metadata that this seed damages, or a negative number. */
    private final int damagedCopy;

    /** The extents that must not be written to. */
    private BitSet guarded = new BitSet();

    UpgradeSimulation(long seed) {
        random = new SplittableRandom(seed);
        int pageBlocks = 16 << (random.nextInt(12) == 0 ? 4 : random.nextInt(2));
        int pagesPerExtent = random.nextBoolean() ? 1 : 2 << random.nextInt(2);
        int extentBlocks = random.nextInt(16) == 0 ? 1024 : pageBlocks * pagesPerExtent;
        int extents = random.nextInt(8, 12 + 1600 / extentBlocks);
        // Format 1's logs grow with the pool. A full pool's new index and space map have only their room.
        int logFrames = Math.max(64, extents);
        ExtentLayout least =
                new ExtentLayout(0, extentBlocks, (extentBlocks / 16) << random.nextInt(3), logFrames, extents);
        layout = new ExtentLayout(
                least.neededBytes() + (long) random.nextInt(extentBlocks) * BLOCK_BYTES / 8,
                extentBlocks,
                least.regionGranules(),
                least.logFrames(),
                extents);
        settings = new PoolSettings(
                pageBlocks,
                4 << random.nextInt(3),
                pageBlocks << random.nextInt(1, 5),
                layout.regionGranules() * StoredReplica.GRANULE_BYTES,
                128 << 10,
                (32 << 10) << random.nextInt(2),
                1024,
                1 + random.nextInt(8));
        storage = new SimStorage(random, settings);
        disk = storage.addDisk(PATH, layout.poolBytes());
        work = new Workload(random);
        damagedCopy = random.nextInt(4) - 2;
    }

    /** Takes the first seed and their number. Reports a failure in the form that scripts/mutate reads. */
    public static void main(String[] arguments) {
        runSeeds(Long.parseLong(arguments[0]), Long.parseLong(arguments[1]));
    }

    static void runSeeds(long first, long count) {
        for (long seed = first; seed < first + count; seed++) {
            UpgradeSimulation simulation = new UpgradeSimulation(seed);
            try {
                simulation.run();
            } catch (AssertionError | RuntimeException e) {
                long seconds = Duration.ofNanos(simulation.loop.nanoTime()).toSeconds();
                String failure = "seed " + seed + " fails at " + seconds + " s: " + e.getMessage();
                System.out.println(failure);
                throw new AssertionError(failure, e);
            }
        }
    }

    /** Returns a digest of what the seed did. */
    long run() {
        // A reused disk: none of this may ever show.
        byte[] old = Stamps.blocks(FOREIGN_STAMP, 1).array();
        for (long place = Geometry.END_BLOCKS; place < layout.dataPlace(0) + 400; place++) {
            disk.writeBlock(Math.min(place, layout.tablePlace(1, 0)) * BLOCK_BYTES, old);
        }
        RandomFormat1Pool.Left left = new RandomFormat1Pool(random, storage, disk, layout).write();
        work.models.addAll(left.models());
        guarded = left.extents();
        if (random.nextInt(4) == 0) {
            disk.resize(disk.sizeBytes() + (long) random.nextInt(1, 600) * BLOCK_BYTES);
        }
        damage();
        try {
            if (random.nextInt(4) == 0) {
                openOnShortHost();
            }
            open();
        } catch (NoRoomForUpgrade _) {
            require(left.full(), "A pool with free extents has no room for its upgrade");
            require(roots().stream().noneMatch(Superblock.class::isInstance), "A refused pool has left format 1");
            return loop.nanoTime();
        }
        work.models.forEach(model -> compareMarksAndFlags(model, left.flags().get(model.id)));
        readEverything();
        guarded = new BitSet();
        verify();
        if (left.full()) {
            overwriteInPlace();
        }
        for (int life = random.nextInt(LIVES + 1); life > 0; life--) {
            load(random.nextInt(150));
            crash(random.nextBoolean());
            damage();
            open();
            verify();
        }
        if (random.nextBoolean()) {
            unmapAllOfOne();
        }
        close();
        open();
        deleteEverything();
        return loop.nanoTime() ^ disk.writes << 40;
    }

    private void beginOpening(Consumer<String> refused) {
        work.pool = null;
        CacheMemory memory = new CacheMemory(random.nextBoolean() ? 0 : 1 << 20, ByteBuffer::allocate);
        new PoolHost(loop, storage.scratch(), random, settings, memory)
                .open(PATH, guard(disk.open(loop)), false, pool -> work.pool = pool, refusal -> {
                    if (refusal.contains("no room for its upgrade")) {
                        throw new NoRoomForUpgrade();
                    }
                    refused.accept(refusal);
                });
    }

    /** The upgrade may be refused, but must not hang, and must work once there is room. */
    private void openOnShortHost() {
        disk.setHostFreeBytes((long) random.nextInt(random.nextBoolean() ? 8 : 100) * BLOCK_BYTES);
        List<String> refusals = new ArrayList<>();
        beginOpening(refusals::add);
        loop.runFor(Duration.ofSeconds(1));
        require(
                work.pool != null || refusals.toString().contains("no space left on the host"),
                "On a full host, the upgrade ends with " + refusals);
        crash(false);
        disk.setHostFreeBytes(Long.MAX_VALUE);
    }

    private void open() {
        while (true) {
            beginOpening(refusal -> {
                throw new AssertionError(refusal);
            });
            if (random.nextInt(3) == 0) {
                loop.runUntil(() -> work.pool != null);
                return;
            }
            // Most of an opening's steps are reads, and the faults are wanted between its writes.
            boolean inFlush = random.nextBoolean();
            if (inFlush) {
                long flushes = disk.flushes + random.nextInt(4);
                loop.runUntil(() -> work.pool != null || disk.flushes > flushes);
            } else {
                long requests = disk.writes + disk.flushes + random.nextInt(random.nextBoolean() ? 12 : 40);
                loop.runUntil(() -> work.pool != null || disk.writes + disk.flushes > requests);
                step(random.nextInt(4));
            }
            crash(random.nextInt(3) < (inFlush ? 2 : 1));
            damage();
        }
    }

    private Disk guard(Disk raw) {
        InvocationHandler handler = (_, method, args) -> {
            if (Set.of("write", "writeDurably", "discard").contains(method.getName())) {
                long first = (long) args[0] / BLOCK_BYTES - layout.dataPlace(0);
                long blocks = ((Number) args[args.length - 2]).longValue() / BLOCK_BYTES;
                for (long block = Math.max(0, first); block < first + blocks; block++) {
                    require(!guarded.get((int) (block / layout.extentBlocks())), "The upgrade changed an extent");
                }
            }
            return method.invoke(raw, args);
        };
        return (Disk) Proxy.newProxyInstance(Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, handler);
    }

    private void load(int calls) {
        int pace = 1 + random.nextInt(12);
        for (int call = 0; call < calls; call++) {
            work.callSomething();
            step(random.nextInt(pace));
            if (random.nextInt(100) == 0) {
                loop.runFor(Duration.ofSeconds(55));
            }
        }
    }

    private void step(int steps) {
        for (int i = 0; i < steps; i++) {
            loop.step();
        }
    }

    private void crash(boolean powerCut) {
        loop.clear();
        work.forgetCalls();
        if (!powerCut) {
            storage.kill();
            return;
        }
        disk.garbleAtPowerCuts(damagedCopy < 0 && roots().size() == 2 ? superblockPositions() : List.of());
        storage.powerCut();
        boolean mayBeClosed = roots().stream().anyMatch(root -> root.session() == Root.CLOSED);
        // A pool that counts as closed flags nothing, so it must have lost nothing.
        boolean closed = roots().stream().allMatch(root -> root.session() == Root.CLOSED);
        for (ReplicaModel model : work.models) {
            if (closed && !model.mayHaveLostCache) {
                model.beginFlush().run();
            }
            boolean had = model.mustHaveLostCache;
            model.losePower();
            model.mustHaveLostCache = mayBeClosed ? had : model.mustHaveLostCache;
        }
    }

    private List<Long> superblockPositions() {
        return List.of(0L, RootSector.position(1, disk.sizeBytes()));
    }

    private List<Root> roots() {
        List<Root> roots = new ArrayList<>();
        for (long position : superblockPositions()) {
            try {
                Stream.ofNullable(RootSector.decode(Unpooled.wrappedBuffer(disk.readBlock(position))))
                        .forEach(roots::add);
            } catch (Refusal e) {
                throw new AssertionError(e);
            }
        }
        return roots;
    }

    /** Once format 2 allocates, both copies of a node may lie on one side. Then only the old tables are damaged. */
    private void damage() {
        if (damagedCopy < 0 || roots().size() < 2) {
            return;
        }
        boolean inUse = roots().stream().anyMatch(root -> root instanceof Superblock && root.session() != Root.CLOSED);
        inUse |= guarded.isEmpty();
        double share = random.nextBoolean() ? 0.05 : 0.7;
        for (long position : disk.writtenPositions()) {
            long place = position / BLOCK_BYTES;
            boolean ofCopy = damagedCopy == 0 ? place < layout.dataPlace(0) : place >= layout.tablePlace(1, 0);
            if (ofCopy && (!inUse || isTable(place)) && random.nextDouble() < share) {
                switch (random.nextInt(3)) {
                    case 0 -> disk.rot(position);
                    case 1 -> disk.writeBlock(position, new byte[BLOCK_BYTES]);
                    default -> disk.makeUnreadable(position);
                }
            }
        }
    }

    private boolean isTable(long place) {
        ByteBuf block = Unpooled.wrappedBuffer(disk.readBlock(place * BLOCK_BYTES));
        // A power cut can leave a block part table and part something newer.
        return place >= layout.tablePlace(damagedCopy, 0)
                && IntStream.range(0, Stamps.SECTORS).allMatch(sector -> Checksums.match(block, sector * 512, 512));
    }

    private void compareMarksAndFlags(ReplicaModel model, int flags) {
        StoredReplica replica = work.pool.replica(model.id);
        require(replica != null, model.id + " is gone");
        int found = (replica.lostCache() ? CatalogEntry.LOST_CACHE : 0)
                | (replica.sumsUnsure() ? CatalogEntry.CHECKSUMS_UNSURE : 0);
        boolean flagged = found == CatalogEntry.ALL_FLAGS && model.mayHaveLostCache;
        require(flagged || (found == flags && !model.mustHaveLostCache), "The flags are " + found + ", not " + flags);
        require(
                model.mayHaveLostCache || RoaringBitmap.xorCardinality(replica.marks(), model.marks) == 0,
                "The marks are " + replica.marks() + ", not " + model.marks);
        if (!model.mayHaveLostCache) {
            replica.clearLostCache(work.expect(() -> {}));
            replica.clearSumsUnsure(work.expect(() -> {}));
        }
    }

    private void readEverything() {
        drain();
        for (ReplicaModel model : work.models) {
            List<BlockState> states = inspect(model);
            RoaringBitmap mapped = loop.await(done -> work.pool
                    .replica(model.id)
                    .changedBlocks(null, 0, (long) states.size() * BLOCK_BYTES, (_, blocks) -> done.accept(blocks)));
            for (int block = 0; block < states.size(); block++) {
                require(mapped.contains(block) == (states.get(block) != BlockState.HOLE), "Wrongly mapped: " + block);
            }
        }
    }

    private List<BlockState> inspect(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        int size = (int) (replica.sizeBytes() / BLOCK_BYTES);
        List<BlockState> states = new ArrayList<>();
        for (int first = 0; first < size; first += 200) {
            work.inspect(model, replica, first, Math.min(200, size - first), states::addAll);
            drain();
        }
        return states;
    }

    /** Compares all with the models, and does what the layer above does after a power cut. */
    private void verify() {
        for (ReplicaModel model : work.models) {
            StoredReplica replica = work.pool.replica(model.id);
            expect(model.exists, replica != null, "The existence of " + model.id);
            if (replica != null) {
                expect(model.sizeBlocks, (int) (replica.sizeBytes() / BLOCK_BYTES), "The size");
                expect(model.label, new String(replica.label(), UTF_8), "The label");
                require(
                        RoaringBitmap.andNot(model.answeredMarks, replica.marks())
                                .isEmpty(),
                        "Marks were lost");
                require(replica.lostCache() ? model.mayHaveLostCache : !model.mustHaveLostCache, "lostCache is wrong");
                model.marks = replica.marks();
                model.window = null;
                model.reading.clear();
                model.changing.clear();
                repair(model, replica);
            }
        }
        work.models.removeIf(model -> work.pool.replica(model.id) == null);
        require(work.pool.replicas().size() == work.models.size(), "A deleted replica is back");
    }

    private static <T> void expect(ReplicaModel.History<T> history, T seen, String what) {
        history.check(seen, what);
        history.settle(seen);
    }

    private void repair(ReplicaModel model, StoredReplica replica) {
        List<BlockState> states = inspect(model);
        for (int block = 0; block < states.size(); block++) {
            if (states.get(block) == BlockState.UNSURE) {
                overwrite(model, block);
            }
        }
        replica.flush(work.expect(model.beginFlush()));
        replica.clearSumsUnsure(work.expect(() -> {}));
        replica.clearLostCache(work.expect(() -> {}));
        drain();
        model.mustHaveLostCache = false;
        model.mayHaveLostCache = false;
    }

    /** Returns whether there was room. */
    private boolean overwrite(ReplicaModel model, int block) {
        ReplicaModel.History<Long> history = model.blocks.get(block);
        int before = history.answered;
        work.write(model, work.pool.replica(model.id), block, 1);
        drain();
        return history.answered != before;
    }

    /** A full pool takes new data for every block that no other replica shares, as it did in format 1. */
    private void overwriteInPlace() {
        for (ReplicaModel model : work.models) {
            List<BlockState> states = inspect(model);
            for (int block = 0; block < states.size(); block++) {
                if (states.get(block) == BlockState.GOOD && !isShared(model, block)) {
                    // Only an extent of one page has a table that makes up for that page's copy.
                    require(overwrite(model, block) || layout.extentBlocks() > settings.pageBlocks(), "No room");
                }
            }
        }
    }

    private boolean isShared(ReplicaModel model, int block) {
        long stamp = model.blocks.get(block).possible().getLast();
        return work.models.stream()
                .anyMatch(other -> !other.equals(model)
                        && other.blocks.get(block).possible().contains(stamp));
    }

    /** Also the pages of format 1 that hold nothing but holes must go. Those beyond the replica's end stay. */
    private void unmapAllOfOne() {
        if (work.models.isEmpty()) {
            return;
        }
        ReplicaModel model = work.models.get(random.nextInt(work.models.size()));
        StoredReplica replica = work.pool.replica(model.id);
        int extentBytes = layout.extentBlocks() * BLOCK_BYTES;
        int length = (int) replica.sizeBytes();
        model.blocks.forEach(history -> history.add(ReplicaModel.HOLE));
        replica.unmap(0, length, work.expect(() -> {
            long beyondEnd = length % extentBytes == 0
                    ? 0
                    : extentBytes - length % extentBytes + settings.pageBlocks() * BLOCK_BYTES;
            require(replica.mappedBytes() <= beyondEnd, "An unmap has left " + replica.mappedBytes() + " bytes");
        }));
        drain();
    }

    private void deleteEverything() {
        while (!work.models.isEmpty()) {
            work.pool.deleteReplica(work.models.remove(random.nextInt(work.models.size())).id, work.expect(() -> {}));
            drain();
            if (!work.models.isEmpty()) {
                inspect(work.models.get(random.nextInt(work.models.size())));
            }
        }
        // A deletion that is slowed by unreadable copies is answered before all is freed.
        loop.runUntil(loop::isIdle);
        require(work.pool.usedBytes() == 0, "Blocks have leaked");
        close();
    }

    private void close() {
        loop.await(done -> work.pool.close(() -> done.accept(true)));
        // A damaged copy is repaired only when it is read.
        List<Problem> problems = SimCheck.run(storage, PATH, false).problems().stream()
                .filter(problem -> damagedCopy < 0 || problem.kind() != Problem.Kind.DAMAGED_COPY)
                .toList();
        require(problems.isEmpty(), "The check found " + problems);
    }

    private void drain() {
        loop.runUntil(() -> work.inFlight == 0);
    }
}
