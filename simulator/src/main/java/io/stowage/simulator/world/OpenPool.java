package io.stowage.simulator.world;

import io.stowage.store.Pool;
import io.stowage.store.StoredReplica;
import java.util.Collection;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes each call to a real pool, and remembers whether the agent has closed it. */
public class OpenPool implements Pool {
    public final Pool real;

    private boolean closed;

    public OpenPool(Pool real) {
        this.real = real;
    }

    boolean closed() {
        return closed;
    }

    public boolean isEmpty() {
        return real.replicas().isEmpty() && real.usedBytes() == 0;
    }

    @Override
    public Collection<StoredReplica> replicas() {
        return real.replicas();
    }

    @Override
    public @Nullable StoredReplica replica(UUID id) {
        return real.replica(id);
    }

    @Override
    public void createReplica(UUID id, UUID volumeId, long sizeBytes, byte[] label, StoredReplica.Done done) {
        real.createReplica(id, volumeId, sizeBytes, label, done);
    }

    @Override
    public void cloneReplica(UUID sourceId, UUID id, UUID volumeId, long bytes, byte[] label, StoredReplica.Done done) {
        real.cloneReplica(sourceId, id, volumeId, bytes, label, done);
    }

    @Override
    public void revertReplica(UUID id, UUID sourceId, byte[] label, StoredReplica.Done done) {
        real.revertReplica(id, sourceId, label, done);
    }

    @Override
    public void deleteReplica(UUID id, StoredReplica.Done done) {
        real.deleteReplica(id, done);
    }

    @Override
    public UUID id() {
        return real.id();
    }

    @Override
    public long capacityBytes() {
        return real.capacityBytes();
    }

    @Override
    public long usedBytes() {
        return real.usedBytes();
    }

    @Override
    public long freeBytes() {
        return real.freeBytes();
    }

    @Override
    public void grow(long fileSizeBytes, StoredReplica.Done done) {
        real.grow(fileSizeBytes, done);
    }

    @Override
    public boolean probe() {
        return real.probe();
    }

    @Override
    public void onFailure(Consumer<String> listener) {
        real.onFailure(listener);
    }

    @Override
    public void close(Runnable done) {
        closed = true;
        real.close(done);
    }
}
