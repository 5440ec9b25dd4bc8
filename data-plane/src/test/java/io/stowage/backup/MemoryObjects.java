package io.stowage.backup;

import com.google.common.io.ByteSource;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;

/** A client of objects in memory, which can crash or stall before any one of its calls. */
final class MemoryObjects implements ObjectStore {
    interface Action {
        void run() throws IOException;
    }

    final NavigableMap<String, byte[]> objects;
    boolean refusesDeletes;
    private int calls;
    private int eventAt = -1;
    private Action event = () -> {};
    private boolean dead;

    MemoryObjects() {
        this(new ConcurrentSkipListMap<>());
    }

    private MemoryObjects(NavigableMap<String, byte[]> objects) {
        this.objects = objects;
    }

    MemoryObjects copy() {
        return new MemoryObjects(new ConcurrentSkipListMap<>(objects));
    }

    /** Another client of the same objects. Its call of that number waits for the action. */
    MemoryObjects stallingAt(int call, Action meanwhile) {
        MemoryObjects client = new MemoryObjects(objects);
        client.eventAt = call;
        client.event = meanwhile;
        return client;
    }

    /** Another client of the same objects. Its calls fail from that number on. */
    MemoryObjects crashingAt(int call) {
        MemoryObjects client = stallingAt(call, () -> {});
        client.event = () -> client.dead = true;
        return client;
    }

    synchronized int calls() {
        return calls;
    }

    long bytes() {
        return objects.values().stream().mapToLong(bytes -> bytes.length).sum();
    }

    synchronized boolean eventHappened() {
        return calls > eventAt;
    }

    private void step() throws IOException {
        if (calls++ == eventAt) {
            // A failure elsewhere interrupts the thread, which is no concern of the other client.
            Thread.interrupted();
            event.run();
        }
        if (dead) {
            throw new IOException("crashed");
        }
    }

    @Override
    public synchronized void put(String key, ByteSource content) throws IOException {
        step();
        objects.put(key, content.read());
    }

    @Override
    public synchronized Optional<byte[]> get(String key, int bytesMax) throws IOException {
        step();
        return Optional.ofNullable(objects.get(key))
                .map(bytes -> Arrays.copyOf(bytes, Math.min(bytes.length, bytesMax)));
    }

    @Override
    public synchronized void delete(String key) throws IOException {
        step();
        if (refusesDeletes) {
            throw new IOException("AccessDenied");
        }
        objects.remove(key);
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        List<String> keys;
        synchronized (this) {
            step();
            keys = List.copyOf(
                    objects.subMap(prefix, prefix + Character.MAX_VALUE).keySet());
        }
        for (String key : keys) {
            if (!visitor.visit(key)) {
                return;
            }
        }
    }

    @Override
    public String describe(String key) {
        return "memory:" + key;
    }

    @Override
    public void close() {}
}
