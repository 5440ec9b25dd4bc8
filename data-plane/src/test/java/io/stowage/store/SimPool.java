package io.stowage.store;

import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.stowage.sim.SimCheck;
import io.stowage.sim.SimDisk;
import io.stowage.sim.SimLoop;
import io.stowage.sim.SimScratch;
import io.stowage.sim.SimStorage;
import io.stowage.store.check.CheckReport;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.Refusal;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;

/** Blocking calls to one pool on a simulated disk. Replicas are named by number, and hold {@link Stamps}. */
public final class SimPool {
    private static final String PATH = "disk";

    public final SimLoop loop = new SimLoop();
    public Pool pool;

    final SimDisk disk;
    private final SimStorage storage;
    private final PoolSettings settings;

    public SimPool(long diskBytes, PoolSettings settings) {
        this.settings = settings;
        storage = new SimStorage(new SplittableRandom(1), settings);
        disk = storage.addDisk(PATH, diskBytes);
    }

    public static UUID id(int number) {
        return new UUID(0, number);
    }

    Geometry geometry() {
        try {
            return Geometry.of(disk.sizeBytes(), settings);
        } catch (Refusal e) {
            throw new AssertionError(e);
        }
    }

    StoreStatus call(Consumer<StoredReplica.Done> call) {
        return loop.await(result -> call.accept(result::accept));
    }

    void succeed(Consumer<StoredReplica.Done> call) {
        StoreStatus status = call(call);
        require(status == StoreStatus.OK, "A call ended " + status);
    }

    /** Returns the refusal, or nothing if the pool is open. */
    String tryOpen(boolean wipe) {
        PoolOpener.Request request = new PoolOpener.Request(PATH, 0, null, wipe);
        Object result = loop.await(done -> storage.opener(loop).open(request, done::accept, done::accept));
        pool = result instanceof Pool opened ? opened : null;
        return pool == null ? (String) result : "";
    }

    void startOpening() {
        storage.opener(loop).open(new PoolOpener.Request(PATH, 0, null, false), _ -> {}, _ -> {});
    }

    public SimPool open() {
        String refusal = tryOpen(false);
        require(refusal.isEmpty(), refusal);
        return this;
    }

    public void close() {
        loop.await(done -> pool.close(() -> done.accept(true)));
    }

    /** Waits until the idle pool has written its nodes. */
    void checkpoint() {
        loop.runFor(Duration.ofMinutes(2));
    }

    void kill() {
        loop.clear();
        storage.kill();
    }

    void powerCut() {
        loop.clear();
        storage.powerCut();
    }

    SimScratch scratch() {
        return storage.scratch();
    }

    /** The offline check, with data. The pool is closed, killed or cut off from power. */
    public CheckReport check() {
        return SimCheck.run(storage, PATH, true);
    }

    StoredReplica replica(int number) {
        return pool.replica(id(number));
    }

    public StoredReplica create(int number, long sizeBytes) {
        succeed(done -> pool.createReplica(id(number), id(number), sizeBytes, new byte[0], done));
        return replica(number);
    }

    void clone(int source, int number) {
        long sizeBytes = replica(source).sizeBytes();
        succeed(done -> pool.cloneReplica(id(source), id(number), id(number), sizeBytes, new byte[0], done));
    }

    void delete(int number) {
        succeed(done -> pool.deleteReplica(id(number), done));
    }

    StoreStatus tryWrite(int number, long block, int count, long firstStamp) {
        return call(done -> replica(number).write(block * BLOCK_BYTES, Stamps.blocks(firstStamp, count), done));
    }

    void write(int number, long block, int count, long firstStamp) {
        StoreStatus status = tryWrite(number, block, count, firstStamp);
        require(status == StoreStatus.OK, "A write ended " + status);
    }

    StoreStatus unmap(int number, long block, int count) {
        return call(done -> replica(number).unmap(block * BLOCK_BYTES, count * BLOCK_BYTES, done));
    }

    /** {@link Stamps#GARBAGE} if the block cannot be read. */
    long stampAt(int number, long block) {
        ByteBuf data = loop.await(
                done -> replica(number).read(block * BLOCK_BYTES, BLOCK_BYTES, (_, bytes) -> done.accept(bytes)));
        return data == null ? Stamps.GARBAGE : Stamps.ofBlock(data, 0);
    }
}
