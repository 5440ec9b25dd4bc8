package io.stowage.simulator.world;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.stowage.resources.Event;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import io.stowage.resources.local.MemoryStore;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The resources as the control plane reaches them: watches lag, and calls fail while the server is down. */
public final class ApiServer implements ResourceStore {
    /** The stored resources. Scripts and the model reach them even while the server is down. */
    public final MemoryStore etcd;

    private final World world;
    private final Runnable delivered;
    private final long lagNanosMax;
    private long lastDeliveryNanos;
    private long downUntilNanos;

    ApiServer(World world, ClusterSettings settings, Runnable delivered) {
        this.world = world;
        this.delivered = delivered;
        this.lagNanosMax = settings.capDelay(world.random.logUniform(MILLISECOND, 100 * MILLISECOND));
        this.etcd = new MemoryStore(world.clock, world.random::uuid, this::deliver);
    }

    /** Calls fail for this long. Zero ends an outage. */
    public void goDown(long nanos) {
        downUntilNanos = world.now() + nanos;
    }

    public void holdUpWatches(long nanos) {
        lastDeliveryNanos = Math.max(lastDeliveryNanos, world.now() + nanos);
    }

    private void deliver(Runnable notification) {
        holdUpWatches(world.random.logUniform(100 * MICROSECOND, lagNanosMax));
        world.scheduler.at(lastDeliveryNanos, () -> {
            notification.run();
            delivered.run();
        });
    }

    @Override
    public <S, U, T extends CustomResource<S, U>> Resources<T> resources(ResourceKind<S, U, T> kind) {
        return new Unreliable<>(etcd.resources(kind));
    }

    @Override
    public List<NodeFacts> nodes() {
        return etcd.nodes();
    }

    @Override
    public Subscription watchNodes(Watcher<NodeFacts> watcher) {
        return etcd.watchNodes(watcher);
    }

    @Override
    public void publish(HasMetadata about, Event event) {
        world.log("%s: %s: %s", about.getMetadata().getName(), event.reason(), event.message());
        etcd.publish(about, event);
    }

    @Override
    public void close() {
        etcd.close();
    }

    private final class Unreliable<T extends HasMetadata> implements Resources<T> {
        private final Resources<T> real;

        Unreliable(Resources<T> real) {
            this.real = real;
        }

        /** A call that fails may have taken effect. */
        private <R> R call(Supplier<R> call) {
            if (world.now() >= downUntilNanos) {
                return call.get();
            }
            if (world.random.chance(0.1)) {
                world.log("the API server loses an answer: %s", call.get() != null);
            }
            throw new StoreException(StoreException.Reason.UNAVAILABLE, "the API server is down");
        }

        @Override
        public Optional<T> get(String name) {
            return call(() -> real.get(name));
        }

        @Override
        public List<T> list() {
            return call(real::list);
        }

        @Override
        public T create(T resource) {
            return call(() -> real.create(resource));
        }

        @Override
        public T update(T resource) {
            return call(() -> real.update(resource));
        }

        @Override
        public T updateStatus(T resource) {
            return call(() -> real.updateStatus(resource));
        }

        @Override
        public boolean delete(String name) {
            return call(() -> real.delete(name));
        }

        @Override
        public Subscription watch(Watcher<T> watcher) {
            return real.watch(watcher);
        }
    }
}
