package io.stowage.store;

import io.stowage.disk.Scratch;
import io.stowage.store.StoredReplica.Done;
import java.util.Collection;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An open pool: its set of replicas, and its closing. */
final class ThinPool implements Pool {
    /** The share of the log that new replicas leave to the labels of the others, and to the journal. */
    static final int FREE_EIGHTHS_FOR_REPLICAS = 3;

    private final Engine engine;
    private final Scratch scratch;
    private final Waiters closers = new Waiters();
    private boolean probing;
    private boolean closing;
    private boolean closed;

    ThinPool(Engine engine, Scratch scratch) {
        this.engine = engine;
        this.scratch = scratch;
    }

    @Override
    public UUID id() {
        return engine.poolId;
    }

    @Override
    public long capacityBytes() {
        return (long) engine.extents.capacity() * engine.geometry.extentBytes();
    }

    @Override
    public long usedBytes() {
        return Math.min(capacityBytes(), (long) engine.extents.used() * engine.geometry.extentBytes());
    }

    @Override
    public Collection<StoredReplica> replicas() {
        return engine.replicas.values().stream()
                .filter(ThinPool::isVisible)
                .<StoredReplica>map(replica -> replica)
                .toList();
    }

    @Override
    public @Nullable StoredReplica replica(UUID replicaId) {
        ThinReplica replica = engine.replicas.get(replicaId);
        return replica != null && isVisible(replica) ? replica : null;
    }

    private static boolean isVisible(ThinReplica replica) {
        return replica.created && !replica.deleted;
    }

    @Override
    public void createReplica(UUID replicaId, UUID volumeId, long sizeBytes, byte[] label, Done done) {
        CatalogEntry entry = newEntry(replicaId, volumeId, sizeBytes, label);
        if (!refuses(done)) {
            add(entry, null, engine.begin(done));
        }
    }

    @Override
    public void cloneReplica(UUID sourceId, UUID replicaId, UUID volumeId, long sizeBytes, byte[] label, Done done) {
        CatalogEntry entry = newEntry(replicaId, volumeId, sizeBytes, label);
        if (refuses(done)) {
            return;
        }
        Done answer = engine.begin(done);
        ThinReplica source = engine.replicas.get(sourceId);
        if (source == null || !isVisible(source) || sizeBytes < source.entry.sizeBytes) {
            answer.done(StoreStatus.FAILED);
        } else if (source.sumsUnsure()) {
            answer.done(StoreStatus.CORRUPT);
        } else {
            source.gate.exclusively(resume -> {
                // The clone has no marks that would excuse stale sums.
                engine.cache.writeBack(page -> source.entry.equals(page.owner));
                engine.commits.commit(status -> {
                    if (status == StoreStatus.OK && sizeBytes >= source.entry.sizeBytes) {
                        add(entry, source.entry, answer);
                    } else {
                        answer.done(StoreStatus.FAILED);
                    }
                    resume.run();
                });
            });
        }
    }

    private CatalogEntry newEntry(UUID replicaId, UUID volumeId, long sizeBytes, byte[] label) {
        if (!Catalog.isValidSize(sizeBytes)) {
            throw new IllegalArgumentException("A replica of " + sizeBytes + " bytes");
        }
        CatalogEntry entry = new CatalogEntry(engine.catalog.nextSerial(), replicaId, volumeId, sizeBytes);
        entry.label = ThinReplica.checkedCopyOfLabel(label);
        return entry;
    }

    private void add(CatalogEntry entry, @Nullable CatalogEntry source, Done answer) {
        if (engine.replicas.containsKey(entry.id)) {
            answer.done(StoreStatus.FAILED);
            return;
        }
        long bytes = engine.catalog.entryBytes(entry.sizeBytes, entry.label.length);
        if (engine.replicas.size() >= Catalog.REPLICAS_MAX || !engine.logHasRoom(bytes, FREE_EIGHTHS_FOR_REPLICAS)) {
            answer.done(StoreStatus.NO_SPACE);
            return;
        }
        engine.catalog.add(entry);
        Records.create(engine.commits.records(), entry);
        if (source != null) {
            source.family.addAfter(source, entry);
            entry.forEachExtent(engine.extents::retain);
            Records.share(engine.commits.records(), entry, source);
        }
        ThinReplica replica = new ThinReplica(engine, entry);
        engine.replicas.put(entry.id, replica);
        engine.commits.commit(status -> {
            replica.created = status == StoreStatus.OK;
            answer.done(status);
        });
    }

    @Override
    public void deleteReplica(UUID replicaId, Done done) {
        if (refuses(done)) {
            return;
        }
        Done answer = engine.begin(done);
        ThinReplica replica = engine.replicas.get(replicaId);
        if (replica == null) {
            answer.done(StoreStatus.OK);
            return;
        }
        replica.deleted = true;
        replica.gate.exclusively(resume -> {
            // Not there any more if this is a second call for it.
            if (engine.catalog.holds(replica.entry)) {
                engine.extents.releaseAllAfterCommit(replica.entry);
                engine.catalog.remove(replica.entry);
                Records.delete(engine.commits.records(), replica.entry);

                replica.marks.freeSlotsAfterCommit(replica.entry.regions);
            }
            engine.commits.commit(status -> {
                engine.replicas.remove(replicaId, replica);
                answer.done(status);
                resume.run();
            });
        });
    }

    private boolean refuses(Done done) {
        if (!engine.isOpen()) {
            engine.answer(() -> done.done(StoreStatus.FAILED));
        }
        return !engine.isOpen();
    }

    @Override
    public boolean probe() {
        if (probing) {
            return false;
        }
        if (engine.isOpen()) {
            probing = true;
            Done ended = engine.begin(_ -> probing = false);
            engine.disk.probe(
                    Superblock.positions(engine.disk.raw.sizeBytes()),
                    () -> engine.writer.checkLogEnd(() -> ended.done(StoreStatus.OK)));
        }
        return true;
    }

    @Override
    public void onFailure(Consumer<String> listener) {
        engine.disk.onFailure(() -> engine.answer(() -> listener.accept(engine.disk.failure())));
    }

    @Override
    public void close(Runnable done) {
        if (closed) {
            engine.answer(done);
            return;
        }
        closers.add(done);
        if (!closing) {
            closing = true;
            engine.drain(() -> {
                engine.cache.writeBack(_ -> true);
                engine.commits.commit(_ -> engine.drain(this::writeLastCheckpoint));
            });
        }
    }

    /** Comes after the commit of all sums, so that the superblock never says "closed" without them. */
    private void writeLastCheckpoint() {
        engine.replicas.values().forEach(replica -> replica.entry.regions.andNot(replica.marks.idleRegions()));
        long bytesMax = engine.catalog.logPayloadBytes();
        engine.writer.checkpoint(
                Superblock.CLOSED,
                checkpoint -> engine.replicas.values().forEach(replica -> replica.marks.save(checkpoint, bytesMax)));
        engine.commits.commit(status -> engine.drain(() -> {
            if (status == StoreStatus.OK || engine.disk.cacheLost()) {
                scratch.delete();
            } else {
                scratch.close();
            }
            engine.disk.raw.close(() -> {
                closed = true;
                closers.wake();
            });
        }));
    }
}
