package io.stowage.store;

import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.sim.SimCheck;
import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimStorage;
import io.stowage.store.check.CheckReport;
import io.stowage.store.checksums.Digests;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.Superblock;
import io.stowage.store.journal.SpaceChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.roaringbitmap.RoaringBitmap;

/** One seed: a pool under a random workload is crashed and damaged again and again, and checked after each opening. */
final class StoreSimulation {
    private static final String PATH = "disk";
    private static final int LIVES = 10;
    private static final long FOREIGN_STAMP = 1L << 40;
    private static final long DISK_BYTES_MAX = 10 << 20;
    /** Whatever takes longer than this hangs. */
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final SplittableRandom random;
    private final SimLoop loop = new SimLoop();
    private final SimStorage storage;
    private final SimDisk disk;
    private final Workload work;
    private final Geometry geometry;
    private final DiskDamage damage;
    private final boolean ownChecksums;
    private final boolean grows;

    StoreSimulation(long seed) throws Refusal {
        random = new SplittableRandom(seed);
        int pageBlocks = 16 << random.nextInt(2);
        PoolSettings settings = new PoolSettings(
                pageBlocks,
                4 << random.nextInt(2),
                pageBlocks << random.nextInt(4),
                (pageBlocks * BLOCK_BYTES) << random.nextInt(3),
                (128 << 10) << random.nextInt(2),
                (16 << 10) << random.nextInt(3),
                random.nextBoolean() ? 3 : 64,
                1 + random.nextInt(8));
        storage = new SimStorage(random, settings, random.nextInt(4) == 0 ? 0 : 1 << 20);
        disk = storage.addDisk(PATH, (random.nextBoolean() ? 5L : random.nextBoolean() ? 7L : 16L) << 19);
        geometry = Geometry.of(disk.sizeBytes(), settings);
        ownChecksums = random.nextInt(3) == 0;
        grows = random.nextInt(3) == 0;
        Layout layout = random.nextInt(3) > 0 ? Layout.DENSE : new Layout(40, random.nextInt(41, 4000));
        work = new Workload(random, layout, random.nextInt(3) == 0 ? 14 : 4, ownChecksums);
        damage = new DiskDamage(random, disk, geometry);
        // A reused disk: none of this may ever show.
        byte[] old = work.blocks(FOREIGN_STAMP, 1).array();
        for (long at = Geometry.END_BYTES; at < 1 << 20; at += BLOCK_BYTES) {
            disk.writeBlock(at, old);
        }
    }

    /** Takes the first seed, their number and perhaps a trap, and ends at the first seed that fails. */
    public static void main(String[] arguments) throws Refusal {
        long first = Long.parseLong(arguments[0]);
        long count = arguments.length > 1 ? Long.parseLong(arguments[1]) : 1;
        for (long seed = first; seed < first + count; seed++) {
            StoreSimulation simulation = new StoreSimulation(seed);
            try {
                if (arguments.length > 2) {
                    simulation.run(StoreTraps.Race.valueOf(arguments[2]));
                } else {
                    simulation.run();
                }
            } catch (AssertionError | RuntimeException e) {
                System.out.println("seed " + seed + " fails at " + simulation.loop.nanoTime() / 1_000_000_000 + " s: "
                        + e.getMessage());
                throw e;
            }
        }
        System.out.println(count + " seeds pass");
    }

    /** Returns a digest of what the seed did. */
    long run() {
        for (int life = 0; life < LIVES; life++) {
            open();
            verify();
            live();
            end();
            look();
            damage();
        }
        open();
        verify();
        deleteEverything();
        look();
        return loop.nanoTime() ^ disk.writes << 40;
    }

    void run(StoreTraps.Race race) {
        open();
        damage.noteFinalSize();
        for (int life = 0; life < LIVES; life++) {
            StoreTraps.Restart restart = powerCut -> {
                crash(powerCut);
                beginOpening();
            };
            new StoreTraps(random, loop, disk, work, this::drain, restart).run(race);
            crash(true);
            look();
            open();
            verify();
        }
    }

    Set<Reached> reached() {
        return work.reached;
    }

    private void beginOpening() {
        work.forgetCalls();
        work.pool = null;
        storage.opener(loop).open(new PoolOpener.Request(PATH, 0, null, false), pool -> work.pool = pool, refusal -> {
            throw new AssertionError(refusal);
        });
    }

    private void open() {
        while (true) {
            beginOpening();
            if (random.nextInt(3) > 0) {
                await(() -> work.pool != null, "The opening");
                noteIf(disk.hostFreeBytes() < BLOCK_BYTES, Reached.OPENING_ON_A_FULL_HOST);
                return;
            }
            stepIntoFlush(random.nextInt(7), () -> {});
            crash(random.nextBoolean());
            damage();
        }
    }

    private void live() {
        for (int clones = 0; clones < 2 && work.cloneAny(); clones++) {
            load(random.nextInt(8));
        }
        Workload.Mix[] mixes = Workload.Mix.values();
        for (int stretch = random.nextInt(2); stretch >= 0; stretch--) {
            work.mix = mixes[random.nextInt(mixes.length)];
            switch (random.nextInt(24)) {
                case 0, 1 -> loadOnShortHost();
                case 2 -> loadWithInterruptions();
                case 3 -> loadWithReadErrors();
                default -> load(random.nextInt(random.nextInt(4) == 0 ? 150 : 30));
            }
            if (random.nextInt(8) == 0) {
                rest();
            }
        }
    }

    private void load(int calls) {
        int pace = 1 + random.nextInt(random.nextBoolean() ? 6 : 24);
        for (int call = 0; call < calls; call++) {
            work.callSomething();
            step(random.nextInt(pace));
            switch (random.nextInt(160)) {
                case 0, 1 -> letMarksExpire();
                case 2, 3 -> letUpkeepBegin();
                case 4, 5 -> growOrProbe();
                default -> {}
            }
        }
    }

    private void loadOnShortHost() {
        work.hostIsShort = true;
        disk.setHostFreeBytes((long) random.nextInt(40) * BLOCK_BYTES);
        load(random.nextInt(100));
        if (random.nextBoolean()) {
            emptyHost();
        }
    }

    private void emptyHost() {
        disk.setHostFreeBytes(Long.MAX_VALUE);
        drain();
        // The writes that wait for the host are tried again.
        loop.runFor(Duration.ofMillis(300));
        work.hostIsShort = false;
    }

    private void loadWithInterruptions() {
        disk.interrupt(0.1);
        load(random.nextInt(60));
        disk.interrupt(0);
        work.reached.add(Reached.INTERRUPTIONS);
    }

    /** A few errors must not show at all. Many may fail calls, but must leave nothing behind. */
    private void loadWithReadErrors() {
        if (work.hostIsShort) {
            return;
        }
        drain();
        loop.runFor(Duration.ofSeconds(1));
        work.broken = random.nextBoolean();
        disk.failNextReads(work.broken ? random.nextInt(100) : 3);
        load(random.nextInt(60));
        disk.failNextReads(0);
        rest();
        work.broken = false;
        work.reached.add(Reached.READ_ERRORS);
    }

    private void growOrProbe() {
        if (work.broken) {
            return;
        }
        long bytes = disk.sizeBytes() + (grows && disk.sizeBytes() < DISK_BYTES_MAX ? random.nextInt(1 << 20) : 0);
        long capacity = work.pool.capacityBytes();
        if (random.nextBoolean()) {
            disk.resize(bytes);
            work.pool.probe();
        } else {
            work.pool.grow(bytes, work.expect(() -> noteIf(work.pool.capacityBytes() > capacity, Reached.GROWTH)));
        }
    }

    /** Goes on at some point of the sweep that clears the coarse marks. */
    private void letMarksExpire() {
        for (ReplicaModel model : work.models) {
            StoredReplica replica = work.pool.replica(model.id);
            if (replica != null && random.nextBoolean()) {
                replica.openMarkWindow();
                model.window = new RoaringBitmap();
                work.clearMarks(model, replica);
            }
        }
        loop.runFor(Duration.ofSeconds(55));
        step(random.nextInt(30));
    }

    /** Goes on at some point of a compaction, or of the discards. */
    private void letUpkeepBegin() {
        loop.runFor(Duration.ofMillis(random.nextInt(4000, 6000)));
        step(random.nextInt(80));
    }

    /** A pool that is left alone must run out of work. Then the model knows exactly what is shared. */
    private void rest() {
        emptyHost();
        await(loop::isIdle, "An idle pool");
        work.noteRest();
        for (ReplicaModel model : work.models) {
            StoredReplica replica = work.pool.replica(model.id);
            if (replica != null) {
                work.queryMaps(model, replica);
            }
        }
        drain();
    }

    private void step(int steps) {
        for (int i = 0; i < steps; i++) {
            loop.step();
        }
    }

    /** Lets so many flushes pass, and stops as the next is asked for. A power cut then finds the most to take. */
    private void stepIntoFlush(int passing, Runnable nowAndThen) {
        long last = disk.flushes + passing;
        for (int steps = 0; disk.flushes <= last && steps < 400; steps++) {
            if (random.nextInt(4) == 0) {
                nowAndThen.run();
            }
            loop.step();
        }
        step(random.nextBoolean() ? 0 : random.nextInt(8));
    }

    private void callAlone() {
        emptyHost();
        List<ReplicaModel> present = work.models.stream()
                .filter(model -> work.pool.replica(model.id) != null)
                .toList();
        if (!present.isEmpty()) {
            new LoneCalls(random, work, this::drain, present.get(random.nextInt(present.size()))).run();
        }
        if (random.nextInt(3) == 0) {
            drain();
        } else if (work.inFlight > 0) {
            stepIntoFlush(0, () -> {});
        }
    }

    private void end() {
        switch (random.nextInt(11)) {
            case 0 -> {}
            case 1 -> {
                letUpkeepBegin();
                stepIntoFlush(random.nextInt(3), () -> {});
            }
            case 2 -> {
                growOrProbe();
                stepIntoFlush(random.nextInt(4), () -> {});
            }
            case 3, 4, 5 -> callAlone();
            default -> {
                work.mix = random.nextBoolean() ? Workload.Mix.SINGLE_BLOCKS : work.mix;
                stepIntoFlush(random.nextInt(8), work::callSomething);
            }
        }
        switch (random.nextInt(10)) {
            case 0, 1 -> crash(false);
            case 2, 3, 4, 5, 6 -> crash(true);
            case 7 -> breakDisk();
            case 8 -> {
                beginClose(() -> {});
                stepIntoFlush(random.nextInt(6), () -> {});
                crash(random.nextBoolean());
            }
            default -> {
                close();
                if (!work.hostIsShort) {
                    require(storage.scratch().isEmpty(), "A clean close left its scratch");
                    storage.powerCut();
                }
            }
        }
        work.broken = false;
    }

    /** Calls that wait for the host fail then. */
    private void beginClose(Runnable closed) {
        work.broken |= work.hostIsShort;
        work.close(closed);
    }

    private void close() {
        boolean[] closed = {false};
        beginClose(() -> closed[0] = true);
        await(() -> closed[0], "The close");
        require(work.inFlight == 0, "Closed with calls unanswered");
        require(loop.isIdle(), "A closed pool has left a task");
    }

    private void breakDisk() {
        disk.fail();
        work.broken = true;
        load(random.nextInt(30));
        close();
        disk.heal();
        // The disk has lost its cache, but the node has not been restarted.
        disk.powerCut();
        work.models.forEach(ReplicaModel::losePower);
    }

    private void crash(boolean powerCut) {
        loop.clear();
        if (!powerCut) {
            storage.kill();
            return;
        }
        damage.makeSuperblocksFragile();
        storage.powerCut();
        disk.garbleAtPowerCuts(List.of());
        boolean mayBeClosed = isClosed(damage.superblock(0)) || isClosed(damage.superblock(1));
        for (ReplicaModel model : work.models) {
            boolean had = model.mustHaveLostCache;
            model.losePower();
            model.mustHaveLostCache = mayBeClosed ? had : model.mustHaveLostCache;
        }
    }

    private static boolean isClosed(Root root) {
        return root != null && root.session() == Root.CLOSED;
    }

    /** Looks at the disk as a life has left it. */
    private void look() {
        CheckReport report = SimCheck.run(storage, PATH, false);
        require(report.isSound() || damage.explains(report), "The offline check finds " + report.problems());
        noteIf(report.summary().retiredMaps() > 0, Reached.DELETION_CUT_SHORT);
        JournalOnDisk journal = new JournalOnDisk(disk, geometry);
        work.reached.addAll(journal.reached());
        noteIf(disk.discards > 0, Reached.DISCARD);
        noteIf(
                damage.superblock(0) instanceof Superblock root
                        && root.checkpoint().offset() > 1,
                Reached.CHECKPOINT);
        for (SpaceChange.Digest digest : journal.lastDigests()) {
            ByteBuf found = Unpooled.buffer();
            for (long place = digest.run().place(); place < digest.run().end(); place++) {
                found.writeBytes(disk.readBlock(place * BLOCK_BYTES));
            }
            noteIf(
                    ownChecksums
                            && Stamps.ofBlock(found, 0) > 0
                            && !Arrays.equals(
                                    digest.digest(),
                                    Digests.of(found, 0, digest.run().count())),
                    Reached.STALE_DATA_UNDER_A_DIGEST);
        }
    }

    private void noteIf(boolean happened, Reached what) {
        if (happened) {
            work.reached.add(what);
        }
    }

    private void damage() {
        if (!work.models.isEmpty()) {
            damage.strike(work.rotten);
            noteIf(damage.hitsMetadata(), Reached.DAMAGED_COPY);
        }
    }

    private void verify() {
        for (ReplicaModel model : work.models) {
            StoredReplica replica = work.pool.replica(model.id);
            model.exists.check(replica != null, "The existence of " + model.id);
            model.exists.settle(replica != null);
            if (replica != null) {
                verifyMetadata(model, replica);
            }
        }
        work.models.removeIf(model -> work.pool.replica(model.id) == null);
        require(work.pool.replicas().size() == work.models.size(), "A deleted replica is back");
        List<Runnable> repairs = work.models.stream().map(this::verifyBlocks).toList();
        if (work.hostIsShort) {
            emptyHost();
        }
        repairs.forEach(Runnable::run);
    }

    private void verifyMetadata(ReplicaModel model, StoredReplica replica) {
        int size = work.layout.blocksBefore(replica.sizeBytes());
        model.sizeBlocks.check(size, "The size");
        model.sizeBlocks.settle(size);
        String label = new String(replica.label(), UTF_8);
        model.label.check(label, "The label");
        model.label.settle(label);
        require(RoaringBitmap.andNot(model.answeredMarks, replica.marks()).isEmpty(), "Marks were lost");
        require(replica.lostCache() ? model.mayHaveLostCache : !model.mustHaveLostCache, "lostCache is wrong");
        require(replica.lostCache() == replica.sumsUnsure(), "lostCache and sumsUnsure differ");
        model.marks = replica.marks();
        model.window = null;
    }

    /** Returns what the layer above would do after a power cut. */
    private Runnable verifyBlocks(ReplicaModel model) {
        StoredReplica replica = work.pool.replica(model.id);
        int size = work.layout.blocksBefore(replica.sizeBytes());
        List<BlockState> states = new ArrayList<>();
        while (states.size() < size) {
            int first = states.size();
            int count = Math.min(Math.min(200, size - first), work.layout.neighbours(first));
            work.inspect(model, replica, first, count, states::addAll);
            drain();
        }
        return () -> repair(model, replica, states);
    }

    private void repair(ReplicaModel model, StoredReplica replica, List<BlockState> states) {
        for (int block = 0; block < states.size(); block++) {
            if (states.get(block) == BlockState.UNSURE) {
                work.write(model, replica, block, 1);
            }
        }
        drain();
        replica.flush(work.expect(model.beginFlush()));
        replica.clearSumsUnsure(work.expect(() -> {}));
        replica.clearLostCache(work.expect(() -> {}));
        drain();
        model.mustHaveLostCache = false;
        model.mayHaveLostCache = false;
    }

    private void deleteEverything() {
        while (!work.models.isEmpty()) {
            work.delete(work.models.remove(random.nextInt(work.models.size())));
        }
        rest();
        require(work.pool.usedBytes() == 0, "Blocks have leaked");
        close();
    }

    private void drain() {
        await(() -> work.inFlight == 0, "A call");
    }

    private void await(BooleanSupplier condition, String what) {
        long deadline = loop.nanoTime() + PATIENCE.toNanos();
        for (int steps = 0; !condition.getAsBoolean(); steps++) {
            if (steps > 2_000_000 || loop.nanoTime() > deadline || !loop.step()) {
                throw new AssertionError(what + " does not come to an end");
            }
        }
    }
}
