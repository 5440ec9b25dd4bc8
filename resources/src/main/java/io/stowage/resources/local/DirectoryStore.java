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
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Resources as {@code volumes/NAME.json}, {@code pools/NAME.json} and so on in a directory, which processes may share.
 */
public final class DirectoryStore implements ResourceStore {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryStore.class);

    private final Map<ResourceKind<?, ?, ?>, DirectoryResources<?, ?, ?>> kinds = new LinkedHashMap<>();

    private DirectoryStore(Path directory) {
        for (ResourceKind<?, ?, ?> kind : ResourceKind.ALL) {
            kinds.put(kind, new DirectoryResources<>(kind, directory.resolve(kind.directory())));
        }
    }

    /** Creates the directory if it is missing. */
    public static DirectoryStore open(Path directory) {
        return new DirectoryStore(directory.toAbsolutePath());
    }

    @Override
    public <S, U, T extends CustomResource<S, U>> Resources<T> resources(ResourceKind<S, U, T> kind) {
        return kind.in(kinds);
    }

    @Override
    public List<NodeFacts> nodes() {
        return List.of();
    }

    @Override
    public Subscription watchNodes(Watcher<NodeFacts> watcher) {
        return () -> {};
    }

    @Override
    public void publish(HasMetadata about, Event event) {
        (event.warning() ? LOG.atWarn() : LOG.atInfo())
                .log("{} {}: {}: {}", about.getKind(), about.getMetadata().getName(), event.reason(), event.message());
    }

    @Override
    public void close() {
        kinds.values().forEach(DirectoryResources::endWatches);
    }
}
