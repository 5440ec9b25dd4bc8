package io.stowage.store;

import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimStorage;
import io.netty.buffer.ByteBuf;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.roaringbitmap.RoaringBitmap;

/** One seed: a pool under a random workload is crashed and damaged again and again, and checked after each opening. */
final class StoreSimulation {
    private static final String PATH = "disk";
    private static final int LIVES = 8;
    private static final long FOREIGN_STAMP = 1L << 40;

    private final SplittableRandom random;
    private final SimLoop loop = new SimLoop();
    private final SimStorage storage;
    private final SimDisk disk;
    private final Workload work;
    private final Geometry geometry;
    /** The copy of the metadata that this seed damages, or -1. */
    private final int damagedCopy;

    private final boolean rotsData;

    StoreSimulation(long seed) throws Refusal {
        random = new SplittableRandom(seed);
        int pageBlocks = 16 << random.nextInt(2);
        PoolSettings settings = new PoolSettings(
                pageBlocks,
                4 << random.nextInt(2),
                pageBlocks << random.nextInt(4),
                pageBlocks * BLOCK_BYTES << random.nextInt(3),
                (128 << 10) << random.nextInt(2),
                (16 << 10) << random.nextInt(3),
                random.nextBoolean() ? 3 : 64,
                1 + random.nextInt(8));
        storage = new SimStorage(random, settings, random.nextBoolean() ? 0 : 1 << 20);
        disk = storage.addDisk(PATH, (random.nextBoolean() ? 3L : 8L) << 20);
        geometry = Geometry.of(disk.sizeBytes(), settings);
        work = new Workload(random);
        damagedCopy = random.nextInt(4) - 2;
        rotsData = random.nextInt(4) == 0;
        // A reused disk: none of this may ever show.
        byte[] old = Stamps.blocks(FOREIGN_STAMP, 1).array();
        for (long at = Geometry.END_BYTES; at < 1 << 20; at += BLOCK_BYTES) {
            disk.writeBlock(at, old);
        }
    }

    /** Returns a digest of what the seed did. */
    long run() {
        for (int life = 0; life < LIVES; life++) {
            open();
            verify();
            load(random.nextInt(150));
            end();
            damage();
        }
        open();
        verify();
        deleteEverything();
        return loop.nanoTime() ^ disk.writes << 40;
    }

    private void open() {
        while (true) {
            work.pool = null;
            storage.opener(loop)
                    .open(new PoolOpener.Request(PATH, 0, null, false), pool -> work.pool = pool, refusal -> {
                        throw new AssertionError(refusal);
                    });
            if (random.nextInt(3) > 0) {
                loop.runUntil(() -> work.pool != null);
                return;
            }
            step(random.nextInt(50));
            crash(random.nextBoolean());
            damage();
        }
    }

    private void load(int calls) {
        int pace = 1 + random.nextInt(12);
        for (int call = 0; call < calls; call++) {
            work.callSomething();
            step(random.nextInt(pace));
            if (random.nextInt(60) == 0) {
                goQuiet();
            }
        }
    }

    /** Lets coarse marks expire, and goes on at some point of the sweep that clears them. */
    private void goQuiet() {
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

    private void step(int steps) {
        for (int i = 0; i < steps; i++) {
            loop.step();
        }
    }

    private void end() {
        switch (random.nextInt(10)) {
            case 0, 1, 2 -> crash(false);
            case 3, 4, 5, 6 -> crash(true);
            case 7 -> breakDisk();
            case 8 -> {
                work.pool.close(() -> {});
                step(random.nextInt(60));
                crash(random.nextBoolean());
            }
            default -> {
                close();
                require(storage.scratch().isEmpty(), "A clean close left its scratch");
                storage.powerCut();
            }
        }
    }

    private void close() {
        boolean[] closed = {false};
        work.pool.close(() -> closed[0] = true);
        loop.runUntil(() -> closed[0]);
        require(work.inFlight == 0, "Closed with calls unanswered");
        require(loop.isIdle(), "A closed pool has left a task");
    }

    private void breakDisk() {
        boolean hostFull = random.nextBoolean();
        if (hostFull) {
            disk.fillHost();
        } else {
            disk.fail();
        }
        work.broken = true;
        load(random.nextInt(30));
        close();
        disk.heal();
        if (!hostFull) {
            // The disk has lost its cache, but the node has not been restarted.
            disk.powerCut();
            work.models.forEach(ReplicaModel::losePower);
        }
        work.broken = false;
    }

    private void crash(boolean powerCut) {
        loop.clear();
        work.inFlight = 0;
        if (powerCut) {
            storage.powerCut();
            boolean mayBeClosed = isClosedOnDisk();
            for (ReplicaModel model : work.models) {
                boolean had = model.mustHaveLostCache;
                model.losePower();
                model.mustHaveLostCache = mayBeClosed ? had : model.mustHaveLostCache;
            }
        } else {
            storage.kill();
        }
    }

    private boolean isClosedOnDisk() {
        try {
            for (long position : List.of(0L, RootSector.position(1, disk.sizeBytes()))) {
                Root root = RootSector.decode(Unpooled.wrappedBuffer(disk.readBlock(position)));
                if (root != null && root.session() == Root.CLOSED) {
                    return true;
                }
            }
            return false;
        } catch (Refusal e) {
            throw new AssertionError(e);
        }
    }

    private void damage() {
        if (work.models.isEmpty() || (damagedCopy < 0 && !rotsData)) {
            return;
        }
        double share = random.nextBoolean() ? 0.05 : 0.7;
        for (long position : disk.writtenPositions()) {
            int copy = copyOfMetadataAt(position);
            if (copy < 0) {
                long stamp = Stamps.ofBlock(Unpooled.wrappedBuffer(disk.readBlock(position)), 0);
                if (rotsData && stamp > 0 && random.nextInt(100) == 0) {
                    work.rotten.add(stamp);
                    disk.rot(position);
                }
            } else if (copy == damagedCopy && random.nextDouble() < share) {
                switch (random.nextInt(3)) {
                    case 0 -> disk.rot(position);
                    case 1 -> disk.writeBlock(position, new byte[BLOCK_BYTES]);
                    default -> disk.makeUnreadable(position);
                }
            }
        }
    }

    private int copyOfMetadataAt(long position) {
        long place = position / BLOCK_BYTES;
        if (place < geometry.journal(0).end() || place >= geometry.journalMirror()) {
            return place < geometry.journalMirror() ? 0 : 1;
        }
        ByteBuf block = Unpooled.wrappedBuffer(disk.readBlock(position));
        return !Checksums.match(block, 0, BLOCK_BYTES) || block.getLong(0) >= 0 ? -1 : block.getLong(8) == place ? 0 : 1;
    }

    private void verify() {
        for (ReplicaModel model : work.models) {
            StoredReplica replica = work.pool.replica(model.id);
            model.exists.check(replica != null, "The existence of " + model.id);
            model.exists.settle(replica != null);
            if (replica != null) {
                verifyMetadata(model, replica);
                verifyAndRepairBlocks(model, replica);
            }
        }
        work.models.removeIf(model -> work.pool.replica(model.id) == null);
        require(work.pool.replicas().size() == work.models.size(), "A deleted replica is back");
    }

    private void verifyMetadata(ReplicaModel model, StoredReplica replica) {
        int size = (int) (replica.sizeBytes() / BLOCK_BYTES);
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
        model.reading.clear();
        model.changing.clear();
    }

    /** Does what the layer above does after a power cut. */
    private void verifyAndRepairBlocks(ReplicaModel model, StoredReplica replica) {
        int size = (int) (replica.sizeBytes() / BLOCK_BYTES);
        List<BlockState> states = new ArrayList<>();
        for (int first = 0; first < size; first += 200) {
            work.inspect(model, replica, first, Math.min(200, size - first), states::addAll);
            drain();
        }
        for (int block = 0; block < size; block++) {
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
        work.models.forEach(model -> work.pool.deleteReplica(model.id, work.expect(() -> {})));
        drain();
        require(work.pool.usedBytes() == 0, "Blocks have leaked");
        close();
    }

    private void drain() {
        loop.runUntil(() -> work.inFlight == 0);
    }
}
