package io.stowage.e2e.scale;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watchers;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Creates and attaches volumes of three replicas as the CSI controller would, but without claims or pods. */
public final class ClaimedVolumes implements AutoCloseable {
    /** As many as the provisioner has workers by default. */
    private static final int AT_ONCE = 100;

    private static final int ATTEMPTS_MAX = 10;
    private static final Duration WAIT_MAX = Duration.ofMinutes(5);

    private record Waiter(Predicate<BlockVolume> test, CompletableFuture<Boolean> passed) {}

    private final Resources<BlockVolume> resources;
    private final Map<String, BlockVolume> volumes = new ConcurrentHashMap<>();
    private final Map<String, Waiter> waiters = new ConcurrentHashMap<>();
    private final ExecutorService workers = Executors.newFixedThreadPool(AT_ONCE);
    private final Subscription subscription;

    public ClaimedVolumes(Resources<BlockVolume> resources) {
        this.resources = resources;
        subscription = resources.watch(Watchers.of(BlockVolume::name, this::changed));
    }

    public List<BlockVolume> list() {
        return List.copyOf(volumes.values());
    }

    /** Their pods take turns among the nodes. Returns when all are healthy. */
    public void create(int count, List<String> nodes) {
        forAll(IntStream.range(0, count).boxed().toList(), number -> {
            BlockVolume volume = BlockVolume.of(
                    "pvc-" + UUID.randomUUID(),
                    BlockVolumeSpec.of(1 << 30, 3).withPreferredNode(nodes.get(number % nodes.size())));
            volume.getMetadata().setAnnotations(Map.of(BackupMarks.CLAIM, "default/data-" + number));
            await(
                    volume.name(),
                    () -> resources.create(volume),
                    seen -> seen.status().phase() == BlockVolumeStatus.Phase.HEALTHY);
        });
    }

    /** Replaces any earlier attachment. Returns when all are served. */
    public void attach(Collection<BlockVolume> chosen, Function<BlockVolume, String> nodeOf) {
        forAll(chosen, volume -> {
            AttachmentRequest request = AttachmentRequest.to(nodeOf.apply(volume));
            await(
                    volume.name(),
                    () -> resources.edit(
                            volume.name(), live -> live.withSpec(live.getSpec().withAttachment(request))),
                    seen -> seen.servingOn(request.node()));
        });
    }

    private <T> void forAll(Collection<T> items, Consumer<T> action) {
        items.stream()
                .map(item -> CompletableFuture.runAsync(() -> action.accept(item), workers))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void await(String name, Runnable change, Predicate<BlockVolume> test) {
        Waiter waiter = new Waiter(test, new CompletableFuture<>());
        waiters.put(name, waiter);
        insist(change);
        if (!waiter.passed()
                .completeOnTimeout(false, WAIT_MAX.toSeconds(), TimeUnit.SECONDS)
                .join()) {
            throw new AssertionError("still waiting for " + volumes.get(name));
        }
        waiters.remove(name);
    }

    /** The sidecars too repeat a request that got no answer. */
    private static void insist(Runnable change) {
        for (int attempt = 1; ; attempt++) {
            try {
                change.run();
                return;
            } catch (StoreException e) {
                if (e.reason() == StoreException.Reason.EXISTS) {
                    return;
                }
                if (e.reason() != StoreException.Reason.UNAVAILABLE || attempt == ATTEMPTS_MAX) {
                    throw e;
                }
            }
        }
    }

    private void changed(String name, Optional<BlockVolume> volume) {
        volumes.compute(name, (_, _) -> volume.orElse(null));
        Waiter waiter = waiters.get(name);
        if (waiter != null && volume.filter(waiter.test()).isPresent()) {
            waiter.passed().complete(true);
        }
    }

    @Override
    public void close() {
        workers.shutdownNow();
        subscription.close();
    }
}
