package io.stowage.store;

import io.stowage.disk.Scratch;
import io.stowage.loop.Countdown;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens one pool: probes the disk, formats it if need be, replays the log, recovers, and writes a checkpoint. That
 * checkpoint is also what repairs a damaged copy of the log.
 */
final class PoolLoader {
    private static final Logger LOG = LoggerFactory.getLogger(PoolLoader.class);

    private final PoolHost host;
    private final PoolDisk disk;
    private final Consumer<Pool> opened;
    private final Consumer<String> refused;

    PoolLoader(PoolHost host, PoolDisk disk, Consumer<Pool> opened, Consumer<String> refused) {
        this.host = host;
        this.disk = disk;
        this.opened = opened;
        this.refused = refused;
    }

    void start(boolean wipe) {
        new DiskProbe(disk, wipe)
                .start(
                        finding -> {
                            Superblock root = finding.root();
                            if (root == null) {
                                format();
                            } else {
                                replay(root, finding.stale());
                            }
                        },
                        this::refuse);
    }

    /** One superblock alone is an empty pool, so a crash leaves either the disk as it was or a pool. */
    private void format() {
        Geometry geometry;
        try {
            geometry = host.settings().geometry(disk.raw.sizeBytes());
        } catch (Refusal e) {
            refuse(e);
            return;
        }
        Superblock root =
                new Superblock(randomUuid(), geometry, 0, host.random().nextLong(), 0, Superblock.CLOSED, List.of());

        long tail = (geometry.poolBytes() & -StoredReplica.BLOCK_BYTES) - Geometry.END_BYTES;
        Countdown steps = new Countdown(unlessFailed(root, () -> {
            LOG.info("{} is now pool {}", disk.name, root.poolId());
            settle(root, new Catalog(geometry), 0, List.of(1));
        }));
        root.write(disk, 0, Geometry.END_BYTES, steps.step());
        disk.writeCopies(disk.allocateZeros(Geometry.END_BYTES), steps.step(), tail);
        steps.start();
    }

    private UUID randomUuid() {
        long version = 0x4000;
        long variant = Long.MIN_VALUE;
        return new UUID(
                (host.random().nextLong() & ~0xF000L) | version, (host.random().nextLong() >>> 2) | variant);
    }

    private void replay(Superblock root, List<Integer> stale) {
        Catalog catalog = new Catalog(root.geometry());
        new LogReader(disk, root, catalog, frames -> settle(root, catalog, frames, stale), this::refuse).start();
    }

    /** What was read may still be in the disk's cache only. It must be durable before anything builds on it. */
    private void settle(Superblock root, Catalog catalog, int frames, List<Integer> stale) {
        Runnable settled = unlessFailed(root, () -> attachScratch(root, catalog, frames));
        disk.flush(unlessFailed(root, () -> renewSuperblocks(root, stale, settled)));
    }

    /** A stale superblock names the log that is overwritten next. */
    private void renewSuperblocks(Superblock root, List<Integer> stale, Runnable then) {
        Countdown steps = new Countdown(() -> disk.flushIfWritten(then));
        for (int copy : stale) {
            // The whole head, so that no signature of what was put over the pool stays.
            root.write(disk, copy, copy == 0 ? Geometry.END_BYTES : StoredReplica.BLOCK_BYTES, steps.step());
        }
        steps.start();
    }

    private void attachScratch(Superblock root, Catalog catalog, int frames) {
        UUID bootId;
        Scratch scratch;
        try {
            bootId = host.scratch().bootId();
            scratch = host.scratch().open(root.poolId());
        } catch (IOException e) {
            refuse(disk.name + " cannot be opened. " + e.getMessage());
            return;
        }
        try {
            ScratchMemory resumed = ScratchMemory.resume(scratch.memory(), root, frames, bootId);
            if (resumed != null) {
                Engine engine = new Engine(host, disk, root, catalog, resumed);
                Recovery.afterProcessDeath(engine, () -> checkpoint(engine, scratch, root.session()));
                return;
            }
            long session = host.random().nextLong() | 1;
            ScratchMemory created = ScratchMemory.create(scratch, root.geometry(), host.settings(), bootId, session);
            Engine engine = new Engine(host, disk, root, catalog, created);
            if (root.session() == Superblock.CLOSED) {
                Recovery.afterClose(engine);
            } else {
                Recovery.afterPowerCut(engine);
            }
            checkpoint(engine, scratch, session);
        } catch (IOException e) {
            scratch.delete();
            refuse(disk.name + " cannot be opened. " + e.getMessage());
        } catch (Refusal e) {
            scratch.close();
            refuse(e);
        }
    }

    private void checkpoint(Engine engine, Scratch scratch, long session) {
        ThinPool pool = new ThinPool(engine, scratch);
        engine.writer.checkpoint(session, _ -> {});
        engine.commits.commit(status -> {
            if (status != StoreStatus.OK) {
                pool.close(() -> refused.accept(disk.failure()));
                return;
            }
            if (engine.catalog.entries().stream().anyMatch(entry -> !entry.regions.isEmpty())) {
                engine.sweeper.arm();
            }
            engine.answer(() -> opened.accept(pool));
        });
    }

    private Runnable unlessFailed(Superblock root, Runnable next) {
        return () -> {
            if (!disk.failed()) {
                next.run();
                return;
            }
            if (disk.cacheLost()) {
                try {
                    // The scratch describes writes that the disk may no longer have.
                    host.scratch().open(root.poolId()).delete();
                } catch (IOException e) {
                    LOG.warn("{}: {}", disk.name, e.getMessage());
                }
            }
            refuse(disk.failure());
        };
    }

    private void refuse(Refusal refusal) {
        refuse(disk.name + " " + refusal.getMessage());
    }

    private void refuse(String sentence) {
        disk.raw.close(() -> refused.accept(sentence));
    }
}
