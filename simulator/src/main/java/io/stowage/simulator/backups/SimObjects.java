package io.stowage.simulator.backups;

import com.google.common.io.ByteSource;
import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;

/** One client of a bucket in memory. */
record SimObjects(NavigableMap<String, byte[]> objects, Link link) implements ObjectStore {
    /** What lies between a client and the bucket. Each step may take time, let others act, or fail. */
    interface Link {
        Link PERFECT = _ -> {};

        /** Called before a request takes effect, with its verb and key, and again before its answer arrives, with empty text. */
        void pass(String request) throws IOException;
    }

    @Override
    public void put(String key, ByteSource content) throws IOException {
        link.pass("PUT " + key);
        objects.put(key, content.read());
        link.pass("");
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        link.pass("GET " + key);
        return Optional.ofNullable(objects.get(key))
                .map(bytes -> Arrays.copyOf(bytes, Math.min(bytes.length, bytesMax)));
    }

    @Override
    public void delete(String key) throws IOException {
        link.pass("DELETE " + key);
        objects.remove(key);
        link.pass("");
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        link.pass("LIST " + prefix);
        for (String key :
                List.copyOf(objects.subMap(prefix, prefix + Character.MAX_VALUE).keySet())) {
            if (!visitor.visit(key)) {
                return;
            }
        }
    }

    @Override
    public String describe(String key) {
        return key;
    }

    @Override
    public void close() {}
}
