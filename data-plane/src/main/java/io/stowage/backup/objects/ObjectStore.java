package io.stowage.backup.objects;

import com.google.common.io.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Named objects. A change is atomic and, once it returns, durable and visible to all. Thread-safe. */
public interface ObjectStore extends AutoCloseable {
    /** If it throws, it may go on reading the content. */
    void put(String key, ByteSource content) throws IOException;

    default void put(String key, byte[] content) throws IOException {
        put(key, ByteSource.wrap(content));
    }

    /** Empty if there is no such object. It returns at most {@code bytesMax} bytes of a longer one. */
    Optional<byte[]> get(String key, int bytesMax) throws IOException;

    /** As {@link #get} with the workspace's length. The result may lie in the workspace. */
    default Optional<ByteBuffer> get(String key, byte[] workspace) throws IOException {
        return get(key, workspace.length).map(ByteBuffer::wrap);
    }

    /** As {@link #get}, for an object that is expected to be longer. */
    default Optional<byte[]> getStart(String key, int bytes) throws IOException {
        return get(key, bytes);
    }

    /** A missing object is no error. */
    void delete(String key) throws IOException;

    /** Visits the keys under a prefix that ends in a slash, in ascending order if the store has one. */
    void list(String prefix, Visitor visitor) throws IOException;

    default List<String> list(String prefix) throws IOException {
        List<String> keys = new ArrayList<>();
        list(prefix, keys::add);
        return keys;
    }

    /** The names of the directories just under a prefix that ends in a slash. */
    default List<String> directories(String prefix) throws IOException {
        return list(prefix).stream()
                .filter(key -> key.indexOf('/', prefix.length()) > 0)
                .map(key -> key.substring(prefix.length(), key.indexOf('/', prefix.length())))
                .distinct()
                .toList();
    }

    /** The object's name as a person would look for it. */
    String describe(String key);

    @Override
    void close();

    interface Visitor {
        /** Returns whether to go on. */
        boolean visit(String key);
    }
}
