package io.stowage.resources.local;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The API server's rules for versions, generations and finalizers, for the stores that have no API server. */
abstract class LocalResources<S, U, T extends CustomResource<S, U>> implements Resources<T> {
    final ResourceKind<S, U, T> kind;
    private final InstantSource clock;
    private final Supplier<UUID> ids;

    LocalResources(ResourceKind<S, U, T> kind, InstantSource clock, Supplier<UUID> ids) {
        this.kind = kind;
        this.clock = clock;
        this.ids = ids;
    }

    /** Runs the action while no other writer can touch that name. */
    abstract <R> R exclusively(String name, Supplier<R> action);

    abstract void save(T resource);

    abstract void erase(String name);

    @Override
    public T create(T resource) {
        validate(() -> kind.check().accept(resource));
        String name = resource.getMetadata().getName();
        return exclusively(name, () -> {
            if (get(name).isPresent()) {
                throw new StoreException(StoreException.Reason.EXISTS, kind.noun() + " " + name + " already exists");
            }
            ObjectMeta metadata = new ObjectMetaBuilder(resource.getMetadata())
                    .withUid(ids.get().toString())
                    .withGeneration(1L)
                    .withCreationTimestamp(now())
                    .withDeletionTimestamp(null)
                    .build();
            return write(metadata, resource.getSpec(), null);
        });
    }

    @Override
    public T update(T resource) {
        validate(() -> kind.check().accept(resource));
        return exclusively(resource.getMetadata().getName(), () -> {
            T live = unchangedSince(resource);
            validate(() -> kind.checkChange().accept(live, resource));
            boolean sameSpec = live.getSpec().equals(resource.getSpec());
            ObjectMeta metadata = new ObjectMetaBuilder(live.getMetadata())
                    .withLabels(resource.getMetadata().getLabels())
                    .withAnnotations(resource.getMetadata().getAnnotations())
                    .withFinalizers(resource.getFinalizers())
                    .withGeneration(live.getMetadata().getGeneration() + (sameSpec ? 0 : 1))
                    .build();
            if (live.isMarkedForDeletion() && resource.getFinalizers().isEmpty()) {
                erase(metadata.getName());
                return resource;
            }
            return sameSpec && metadata.equals(live.getMetadata())
                    ? live
                    : write(metadata, resource.getSpec(), live.getStatus());
        });
    }

    @Override
    public T updateStatus(T resource) {
        return exclusively(resource.getMetadata().getName(), () -> {
            T live = unchangedSince(resource);
            return Objects.equals(live.getStatus(), resource.getStatus())
                    ? live
                    : write(live.getMetadata(), live.getSpec(), resource.getStatus());
        });
    }

    @Override
    public boolean delete(String name) {
        return exclusively(name, () -> {
            T live = get(name).orElse(null);
            if (live == null) {
                return false;
            }
            if (live.getFinalizers().isEmpty()) {
                erase(name);
            } else if (!live.isMarkedForDeletion()) {
                write(
                        new ObjectMetaBuilder(live.getMetadata())
                                .withDeletionTimestamp(now())
                                .build(),
                        live.getSpec(),
                        live.getStatus());
            }
            return true;
        });
    }

    private T unchangedSince(T read) {
        String name = read.getMetadata().getName();
        T live = get(name)
                .orElseThrow(() -> new StoreException(
                        StoreException.Reason.NOT_FOUND, kind.noun() + " " + name + " does not exist"));
        if (!live.getMetadata().getResourceVersion().equals(read.getMetadata().getResourceVersion())) {
            throw new StoreException(
                    StoreException.Reason.CONFLICT, kind.noun() + " " + name + " has changed meanwhile");
        }
        return live;
    }

    private T write(ObjectMeta metadata, S spec, @Nullable U status) {
        T next = kind.factory().get();
        // A counter would repeat versions after a restore from backup, and a stale write could then succeed.
        next.setMetadata(new ObjectMetaBuilder(metadata)
                .withResourceVersion(ids.get().toString())
                .build());
        next.setSpec(spec);
        if (status != null) {
            next.setStatus(status);
        }
        save(next);
        return next;
    }

    private String now() {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private static void validate(Runnable check) {
        try {
            check.run();
        } catch (IllegalArgumentException e) {
            throw new StoreException(StoreException.Reason.INVALID, String.valueOf(e.getMessage()), e);
        }
    }
}
