package io.stowage.resources;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;

/** A copy of all resources of one kind, which a watch keeps up to date. It may lag. Thread-safe. */
public final class Mirror<T> implements AutoCloseable {
    private final Map<String, T> byName = new ConcurrentSkipListMap<>();
    private final Subscription subscription;

    private Mirror(Function<Watcher<T>, Subscription> watch, Function<T, String> nameOf, Runnable onChange) {
        subscription = watch.apply(Watchers.of(nameOf, (name, value) -> {
            byName.compute(name, (_, _) -> value.orElse(null));
            onChange.run();
        }));
    }

    public static <T extends HasMetadata> Mirror<T> of(Resources<T> resources, Runnable onChange) {
        return new Mirror<>(resources::watch, resource -> resource.getMetadata().getName(), onChange);
    }

    public static Mirror<NodeFacts> ofNodes(ResourceStore store, Runnable onChange) {
        return new Mirror<>(store::watchNodes, NodeFacts::name, onChange);
    }

    public Optional<T> get(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Sorted by name. */
    public List<T> list() {
        return List.copyOf(byName.values());
    }

    @Override
    public void close() {
        subscription.close();
    }
}
