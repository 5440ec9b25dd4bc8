package io.stowage.resources;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The resources of one kind, with the semantics of the Kubernetes API. Every method may throw {@link StoreException}.
 * Objects that come from here may be shared, and must not be changed. Updates keep the {@link UnknownFields}.
 */
public interface Resources<T extends HasMetadata> {
    /** The live object, never a cached one. */
    Optional<T> get(String name);

    /** The live objects, sorted by name. */
    List<T> list();

    /** Stores metadata and spec, without the status. Fails with {@code EXISTS} if the name is taken. */
    T create(T resource);

    /**
     * Replaces spec, labels, annotations and finalizers if the resource version still matches, else fails with {@code
     * CONFLICT}. A changed spec raises the generation. Taking the last finalizer off a deleted object removes it.
     */
    T update(T resource);

    /** Replaces the status if the resource version still matches, else fails with {@code CONFLICT}. */
    T updateStatus(T resource);

    /** Removes the object or, while it has finalizers, marks it for deletion. False if there is none. */
    boolean delete(String name);

    /** Calls the watcher for every existing object before it returns, and for each change after that. */
    Subscription watch(Watcher<T> watcher);

    /** Reads the live object and writes the changed copy, and tries again after a conflict. */
    default T edit(String name, UnaryOperator<T> change) {
        int attemptsMax = 100;
        return Retry.onConflict(attemptsMax, () -> {
            T live = get(name)
                    .orElseThrow(() -> new StoreException(StoreException.Reason.NOT_FOUND, name + " does not exist"));
            return update(change.apply(live));
        });
    }
}
