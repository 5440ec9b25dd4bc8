package io.stowage.backup;

import io.stowage.backup.objects.ObjectStore;
import java.io.IOException;

/** An object is missing, or is not what was written. Trying again will not help. */
public final class DamagedException extends IOException {
    private static final long serialVersionUID = 1;

    DamagedException(ObjectStore store, String key, String problem) {
        super("the object " + store.describe(key) + " " + problem);
    }
}
