package io.stowage.resources.local;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import io.stowage.resources.Subscription;
import io.stowage.resources.Watcher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a directory through the kernel's notifications, on a thread of its own. */
final class DirectoryWatch<T extends HasMetadata> implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryWatch.class);
    private static final Duration REREAD_AFTER = Duration.ofSeconds(5);

    private final WatchService service;
    private final Supplier<List<String>> names;
    private final Resources<T> resources;
    private final Watcher<T> watcher;
    private final Map<String, String> deliveredVersions = new HashMap<>();
    private boolean needsFullReread;

    DirectoryWatch(Path directory, Supplier<List<String>> names, Resources<T> resources, Watcher<T> watcher)
            throws IOException {
        this.names = names;
        this.resources = resources;
        this.watcher = watcher;
        service = directory.getFileSystem().newWatchService();
        try {
            directory.register(
                    service,
                    StandardWatchEventKinds.ENTRY_CREATE,
                    StandardWatchEventKinds.ENTRY_MODIFY,
                    StandardWatchEventKinds.ENTRY_DELETE);
        } catch (IOException e) {
            service.close();
            throw e;
        }
    }

    void start() {
        names.get().forEach(this::reread);
        Thread.ofPlatform().daemon().name("directory-watch").start(this::follow);
    }

    private void follow() {
        try {
            while (true) {
                WatchKey key =
                        needsFullReread ? service.poll(REREAD_AFTER.toMillis(), TimeUnit.MILLISECONDS) : service.take();
                Set<String> changed = new LinkedHashSet<>();
                boolean everything = key == null;
                if (key != null) {
                    for (WatchEvent<?> event : key.pollEvents()) {
                        if (event.context() instanceof Path file) {
                            DirectoryResources.nameOf(file).ifPresent(changed::add);
                        } else {
                            everything = true;
                        }
                    }
                    key.reset();
                }
                if (everything) {
                    addEverything(changed);
                }
                changed.forEach(this::reread);
            }
        } catch (ClosedWatchServiceException | InterruptedException e) {
            LOG.debug("The watch has ended");
        }
    }

    private void addEverything(Set<String> changed) {
        needsFullReread = false;
        changed.addAll(deliveredVersions.keySet());
        try {
            changed.addAll(names.get());
        } catch (StoreException e) {
            missed(e);
        }
    }

    private void reread(String name) {
        try {
            T resource = resources.get(name).orElse(null);
            if (resource == null) {
                if (deliveredVersions.remove(name) != null) {
                    watcher.removed(name);
                }
                return;
            }
            String version = resource.getMetadata().getResourceVersion();
            if (!version.equals(deliveredVersions.put(name, version))) {
                watcher.changed(resource);
            }
        } catch (RuntimeException e) {
            missed(e);
        }
    }

    private void missed(RuntimeException cause) {
        needsFullReread = true;
        LOG.error("A change was missed: {}", cause.toString());
    }

    @Override
    public void close() {
        try {
            service.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
