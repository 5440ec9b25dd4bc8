package io.stowage.backup;

import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;
import java.util.Optional;

/** An object is missing, or is not what was written. Trying again will not help. */
public final class DamagedException extends IOException {
    private static final long serialVersionUID = 1;

    private final String key;

    DamagedException(ObjectStore store, String key, String problem) {
        super("the object " + store.describe(key) + " " + problem);
        this.key = key;
    }

    String key() {
        return key;
    }

    /** Throws an {@link IllegalArgumentException} for bad bytes, as the package {@code format} does. */
    interface Parser<B, T> {
        T parse(B bytes) throws IOException;
    }

    /** Parses what a store has returned, and names the object if it is missing or refused. */
    static <B, T> T parse(ObjectStore store, String key, Optional<B> found, Parser<B, T> parser) throws IOException {
        try {
            return parser.parse(found.orElseThrow(() -> new DamagedException(store, key, "is missing")));
        } catch (IllegalArgumentException e) {
            throw new DamagedException(store, key, String.valueOf(e.getMessage()));
        }
    }
}
