package io.stowage.node;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.stowage.loop.Loop;
import io.stowage.store.Pool;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;

/** A pool that knows only where its replicas' blocks lie, and keeps account of the counts that it is asked for. */
final class SharingModel {
    static final int BLOCKS = 8;
    static final Duration COUNT_TIME = Duration.ofMillis(1);

    private static final int HOLE = 0;
    private static final long METADATA_BYTES_PER_REPLICA = 8 << 10;

    int counts;
    int runningMax;
    boolean failing;

    private final Loop loop;
    private final Map<UUID, StoredReplica> replicas = new LinkedHashMap<>();
    private final Map<UUID, int[]> places = new LinkedHashMap<>();
    private final Map<UUID, Long> versions = new LinkedHashMap<>();
    private int made;
    private int running;

    SharingModel(Loop loop) {
        this.loop = loop;
    }

    Pool pool() {
        return proxy(Pool.class, (_, method, arguments) -> switch (method.getName()) {
            case "replica" -> replicas.get((UUID) arguments[0]);
            case "replicas" -> replicas.values();
            case "usedBytes" -> usedBytes();
            default -> throw new UnsupportedOperationException(method.getName());
        });
    }

    StoredReplica create() {
        UUID id = UUID.nameUUIDFromBytes(new byte[++made]);
        StoredReplica replica = proxy(StoredReplica.class, (self, method, arguments) -> switch (method.getName()) {
            case "id" -> id;
            case "hashCode" -> id.hashCode();
            case "equals" ->
                arguments[0] instanceof StoredReplica other && other.id().equals(id);
            case "mapVersion" -> versions.getOrDefault(id, 0L);
            case "mappedBytes" -> bytesNotIn((StoredReplica) self, List.of());
            case "ownBytes" -> answer(ownBytes((StoredReplica) self), arguments[0]);
            case "bytesNotIn" ->
                answer(bytesNotIn((StoredReplica) self, List.of(replicas.get((UUID) arguments[0]))), arguments[1]);
            default -> throw new UnsupportedOperationException(method.getName());
        });
        replicas.put(id, replica);
        places.put(id, new int[BLOCKS]);
        return replica;
    }

    void write(StoredReplica replica, int block) {
        placesOf(replica)[block] = ++made;
        versions.merge(replica.id(), 1L, Long::sum);
    }

    void share(StoredReplica replica, StoredReplica source) {
        places.put(replica.id(), placesOf(source).clone());
        versions.merge(replica.id(), 1L, Long::sum);
    }

    void delete(StoredReplica replica) {
        replicas.remove(replica.id());
        places.remove(replica.id());
    }

    long ownBytes(StoredReplica replica) {
        return bytesNotIn(
                replica,
                replicas.values().stream()
                        .filter(other -> !other.equals(replica))
                        .toList());
    }

    long bytesNotIn(StoredReplica replica, List<StoredReplica> others) {
        int[] own = placesOf(replica);
        return BLOCK_BYTES
                * IntStream.range(0, BLOCKS)
                        .filter(block -> own[block] != HOLE
                                && others.stream().noneMatch(other -> placesOf(other)[block] == own[block]))
                        .count();
    }

    private long usedBytes() {
        long blocks = places.values().stream()
                .flatMapToInt(Arrays::stream)
                .filter(place -> place != HOLE)
                .distinct()
                .count();
        return blocks * BLOCK_BYTES + replicas.size() * METADATA_BYTES_PER_REPLICA;
    }

    private int[] placesOf(StoredReplica replica) {
        return requireNonNull(places.get(replica.id()), "the replica is deleted");
    }

    private Loop.Timer answer(long bytes, Object done) {
        counts++;
        runningMax = Math.max(runningMax, ++running);
        StoreStatus status = failing ? StoreStatus.FAILED : StoreStatus.OK;
        return loop.schedule(COUNT_TIME, () -> {
            running--;
            ((StoredReplica.BytesDone) done).done(status, status == StoreStatus.OK ? bytes : -1);
        });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
