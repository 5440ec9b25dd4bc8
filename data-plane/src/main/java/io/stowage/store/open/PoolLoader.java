package io.stowage.store.open;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.disk.Scratch;
import io.stowage.loop.Countdown;
import io.stowage.loop.SharedTurn;
import io.stowage.loop.Waiters;
import io.stowage.store.Pool;
import io.stowage.store.format.ExtentSuperblock;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Root;
import io.stowage.store.format.RootSector;
import io.stowage.store.format.ScratchMemory;
import io.stowage.store.format.Superblock;
import io.stowage.store.format1.Upgrade;
import io.stowage.store.journal.Frames;
import io.stowage.store.journal.JournalReader;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens one pool: probes the disk, formats or upgrades it if need be, replays, and finds out how it was left. */
final class PoolLoader {
    private static final Logger LOG = LoggerFactory.getLogger(PoolLoader.class);

    /** Upgrades of pools with more extents take turns, since each needs tens of megabytes of heap. */
    private static final int EXTENTS_OF_SMALL_POOL = 1 << 16;

    private final PoolHost host;
    private final PoolDisk disk;
    private final Consumer<Pool> opened;
    private final Consumer<String> refused;

    /** What a refusal has to give back. */
    private final Waiters cleanUp = new Waiters();

    private @Nullable Scratch scratch;
    private @Nullable UUID poolId;

    PoolLoader(PoolHost host, PoolDisk disk, Consumer<Pool> opened, Consumer<String> refused) {
        this.host = host;
        this.disk = disk;
        this.opened = opened;
        this.refused = refused;
    }

    void start(boolean wipe) {
        new DiskProbe(disk, wipe).start(this::open, this::refuse);
    }

    private void open(DiskProbe.Finding finding) {
        switch (finding.root()) {
            case null -> format();
            case ExtentSuperblock old -> upgrade(old, finding.stale());
            default -> load((Superblock) finding.root(), finding.stale());
        }
    }

    /** One superblock alone is an empty pool, so a crash leaves either the disk as it was or a pool. */
    private void format() {
        Geometry geometry;
        try {
            geometry = Geometry.of(disk.sizeBytes(), host.settings());
        } catch (Refusal e) {
            refuse(e);
            return;
        }
        Superblock root = Superblock.first(
                randomUuid(), geometry, 0, NodeRef.NONE, host.random().nextLong());
        long tail = (geometry.poolBytes() & -BLOCK_BYTES) - Geometry.END_BYTES;
        Countdown steps = new Countdown(unlessFailed(() -> {
            LOG.info("{} is now pool {}", disk.name(), root.poolId());
            load(root, List.of(1));
        }));
        RootSector.write(disk, root, 0, Geometry.END_BYTES, steps.step());
        disk.writeCopies(disk.allocateZeros(Geometry.END_BYTES), steps.step(), tail);
        steps.start();
    }

    private UUID randomUuid() {
        long version = 0x4000;
        long variant = Long.MIN_VALUE;
        return new UUID(
                (host.random().nextLong() & ~0xF000L) | version, (host.random().nextLong() >>> 2) | variant);
    }

    private void upgrade(ExtentSuperblock old, List<Integer> stale) {
        poolId = old.poolId();
        SharedTurn turn = old.layout().extentCount() > EXTENTS_OF_SMALL_POOL
                ? host.memory().upgrades()
                : new SharedTurn();
        turn.acquire(host.loop(), () -> {
            cleanUp.add(turn::release);
            Upgrade upgrade = new Upgrade(disk, old, host.settings(), host.random(), this::refuse);
            Consumer<Superblock> load = root -> {
                cleanUp.wake();
                unlessFailed(() -> load(root, List.of())).run();
            };
            upgrade.read(() -> settle(old, stale, (held, bootId) -> upgrade.write(held.memory(), bootId, load)));
        });
    }

    private void load(Superblock root, List<Integer> stale) {
        poolId = root.poolId();
        StoredState state = new StoredState(disk, root, host.loop(), host.memory(), this::refuse);
        cleanUp.add(state.nodes::close);
        state.readSettled(end -> settle(root, stale, (held, bootId) -> {
            ScratchMemory resumed = ScratchMemory.resume(held.memory(), root, bootId, end.offset());
            state.readRest(resumed, (trueEnd, left) -> {
                if (resumed == null) {
                    startAnew(state, trueEnd, held, bootId, left);
                } else {
                    start(state, trueEnd, held, resumed, left, root.session());
                }
            });
        }));
    }

    private interface WithScratch {
        void run(Scratch held, UUID bootId) throws Refusal;
    }

    /** Flushes what was read, makes the superblocks agree, and takes the scratch. */
    private void settle(Root root, List<Integer> stale, WithScratch then) {
        disk.flushIfWritten(unlessFailed(() -> renewSuperblocks(root, stale.iterator(), () -> {
            try {
                UUID bootId = host.scratch().bootId();
                if (scratch == null) {
                    scratch = host.scratch().open(root.poolId());
                }
                then.run(scratch, bootId);
            } catch (IOException e) {
                refuse(disk.name() + " cannot be opened. " + e.getMessage());
            } catch (Refusal e) {
                refuse(e);
            }
        })));
    }

    /** A stale superblock names what is overwritten next. */
    private void renewSuperblocks(Root root, Iterator<Integer> stale, Runnable then) {
        if (!stale.hasNext()) {
            then.run();
            return;
        }
        int copy = stale.next();
        long end = root instanceof Superblock ? root.poolBytes() : disk.sizeBytes();
        // The whole head, so that no signature of what was put over the pool stays.
        RootSector.write(
                disk,
                root,
                RootSector.position(copy, end),
                copy == 0 ? Geometry.END_BYTES : BLOCK_BYTES,
                unlessFailed(() -> renewSuperblocks(root, stale, then)));
    }

    private void startAnew(
            StoredState state, JournalReader.End end, Scratch held, UUID bootId, PoolContents.Left left) {
        Superblock root = state.superblocks.current();
        long session = host.random().nextLong() | 1;
        ScratchMemory created;
        try {
            created = ScratchMemory.create(held, root.geometry(), host.settings(), bootId, session, end.offset());
        } catch (IOException e) {
            held.delete();
            scratch = null;
            refuse(disk.name() + " cannot be opened. " + e.getMessage());
            return;
        }
        start(state, end, held, created, left, session);
    }

    private void start(
            StoredState state,
            JournalReader.End end,
            Scratch held,
            ScratchMemory memory,
            PoolContents.Left left,
            long session) {
        Engine engine = new Engine(host, disk, state, end, held, memory);
        try {
            engine.recover(left);
        } catch (Refusal e) {
            refuse(e);
            return;
        }
        if (end.frame() > 0) {
            run(engine, end, session);
        } else {
            // The journal has never been used, so it may lack its room on the host.
            Frames.reserve(disk, state.superblocks.geometry(), () -> run(engine, end, session));
        }
    }

    private void run(Engine engine, JournalReader.End end, long session) {
        engine.start(new Superblock.Opening(host.random().nextLong(), end.frame(), session, 0), pool -> {
            if (disk.failed()) {
                pool.close(() -> refused.accept(disk.failure()));
            } else {
                host.loop().execute(() -> opened.accept(pool));
            }
        });
    }

    private Runnable unlessFailed(Runnable next) {
        return () -> {
            if (disk.failed()) {
                refuse(disk.failure());
            } else {
                next.run();
            }
        };
    }

    private void refuse(Refusal refusal) {
        refuse(disk.failed() ? disk.failure() : disk.name() + " " + refusal.getMessage());
    }

    private void refuse(String sentence) {
        disk.stop(() -> {
            cleanUp.wake();
            releaseScratch();
            disk.close(() -> refused.accept(sentence));
        });
    }

    private void releaseScratch() {
        if (!disk.cacheLost() || poolId == null) {
            if (scratch != null) {
                scratch.close();
            }
            return;
        }
        try {
            // The scratch describes writes that the disk may no longer have.
            (scratch == null ? host.scratch().open(poolId) : scratch).delete();
        } catch (IOException e) {
            LOG.warn("{}: {}", disk.name(), e.getMessage());
        }
    }
}
