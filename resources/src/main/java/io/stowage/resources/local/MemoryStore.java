package io.stowage.resources.local;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.stowage.resources.Event;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A store for tests and simulations. It has no thread, and repeats itself exactly given the same clock and ids. */
public final class MemoryStore implements ResourceStore {
    private static final int EVENTS_MAX = 1000;

    /** All resources at one moment, as in a backup of etcd. */
    public record Backup(List<HasMetadata> resources) {}

    private final Executor delivery;
    private final Map<ResourceKind<?, ?, ?>, MemoryResources<?, ?, ?>> kinds = new LinkedHashMap<>();
    private final Table<NodeFacts> nodes = new Table<>();
    private final Deque<Event> events = new ArrayDeque<>();
    private long writes;

    /** With this constructor, watchers are called before the write returns. */
    public MemoryStore() {
        this(InstantSource.system(), UUID::randomUUID, Runnable::run);
    }

    /** {@code delivery} runs the calls to watchers, in order; delaying them makes caches stale. */
    public MemoryStore(InstantSource clock, Supplier<UUID> ids, Executor delivery) {
        this.delivery = delivery;
        for (ResourceKind<?, ?, ?> kind : ResourceKind.ALL) {
            kinds.put(kind, new MemoryResources<>(kind, clock, ids));
        }
    }

    @Override
    public <S, U, T extends CustomResource<S, U>> Resources<T> resources(ResourceKind<S, U, T> kind) {
        return kind.in(kinds);
    }

    @Override
    public List<NodeFacts> nodes() {
        return nodes.list();
    }

    @Override
    public Subscription watchNodes(Watcher<NodeFacts> watcher) {
        return nodes.watch(watcher);
    }

    public void putNode(NodeFacts node) {
        nodes.put(node.name(), node);
    }

    @Override
    public synchronized void publish(HasMetadata about, Event event) {
        if (events.size() == EVENTS_MAX) {
            events.removeFirst();
        }
        events.add(event);
    }

    /** The latest events, oldest first. */
    public synchronized List<Event> events() {
        return List.copyOf(events);
    }

    /** The number of changes so far. */
    public synchronized long writes() {
        return writes;
    }

    public synchronized Backup backup() {
        return new Backup(kinds.values().stream()
                .<HasMetadata>flatMap(kept -> kept.list().stream())
                .toList());
    }

    public synchronized void restore(Backup backup) {
        kinds.values().forEach(kept -> kept.restore(backup));
    }

    @Override
    public void close() {}

    private final class Table<T> {
        private final Map<String, T> values = new TreeMap<>();
        private final List<Watcher<T>> watchers = new CopyOnWriteArrayList<>();

        Optional<T> get(String name) {
            synchronized (MemoryStore.this) {
                return Optional.ofNullable(values.get(name));
            }
        }

        List<T> list() {
            synchronized (MemoryStore.this) {
                return List.copyOf(values.values());
            }
        }

        void put(String name, T value) {
            synchronized (MemoryStore.this) {
                values.put(name, value);
                notifyWatchers(watcher -> watcher.changed(value));
            }
        }

        void remove(String name) {
            synchronized (MemoryStore.this) {
                values.remove(name);
                notifyWatchers(watcher -> watcher.removed(name));
            }
        }

        Subscription watch(Watcher<T> watcher) {
            synchronized (MemoryStore.this) {
                values.values().forEach(watcher::changed);
                watchers.add(watcher);
                return () -> watchers.remove(watcher);
            }
        }

        private void notifyWatchers(Consumer<Watcher<T>> notification) {
            writes++;
            for (Watcher<T> watcher : watchers) {
                delivery.execute(() -> {
                    if (watchers.contains(watcher)) {
                        notification.accept(watcher);
                    }
                });
            }
        }
    }

    private final class MemoryResources<S, U, T extends CustomResource<S, U>> extends LocalResources<S, U, T> {
        private final Table<T> table = new Table<>();

        MemoryResources(ResourceKind<S, U, T> kind, InstantSource clock, Supplier<UUID> ids) {
            super(kind, clock, ids);
        }

        @Override
        public Optional<T> get(String name) {
            return table.get(name);
        }

        @Override
        public List<T> list() {
            return table.list();
        }

        @Override
        public Subscription watch(Watcher<T> watcher) {
            return table.watch(watcher);
        }

        @Override
        <R> R exclusively(String name, Supplier<R> action) {
            synchronized (MemoryStore.this) {
                return action.get();
            }
        }

        @Override
        void save(T resource) {
            table.put(resource.getMetadata().getName(), resource);
        }

        @Override
        void erase(String name) {
            table.remove(name);
        }

        void restore(Backup backup) {
            List<T> resources = backup.resources().stream()
                    .filter(kind.type()::isInstance)
                    .map(kind.type()::cast)
                    .toList();
            Set<String> kept = resources.stream()
                    .map(resource -> resource.getMetadata().getName())
                    .collect(Collectors.toSet());
            list().stream()
                    .map(resource -> resource.getMetadata().getName())
                    .filter(name -> !kept.contains(name))
                    .forEach(this::erase);
            resources.forEach(this::save);
        }
    }
}
