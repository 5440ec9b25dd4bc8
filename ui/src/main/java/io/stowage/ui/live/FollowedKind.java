package io.stowage.ui.live;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.UserError;
import io.stowage.resources.Mirror;
import io.stowage.resources.Resources;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The resources of one kind, from a watch. For a user who may list them but not watch, from a list. One thread uses it. */
final class FollowedKind<T extends HasMetadata> implements AutoCloseable {
    private static final Duration WATCH_RETRY = Duration.ofSeconds(30);

    private final Resources<T> resources;
    private @Nullable Mirror<T> mirror;
    private long nextWatchNanos = System.nanoTime();

    FollowedKind(Resources<T> resources) {
        this.resources = resources;
    }

    List<T> list() {
        if (mirror == null && System.nanoTime() - nextWatchNanos >= 0) {
            try {
                mirror = Mirror.of(resources, () -> {});
            } catch (StoreException _) {
                // If the list below fails too, it gives the reason.
                nextWatchNanos = System.nanoTime() + WATCH_RETRY.toNanos();
            }
        }
        return mirror == null ? resources.list() : mirror.list();
    }

    /** For a kind that the page can do without. */
    List<T> listOrWarn(Consumer<String> warnings) {
        try {
            return list();
        } catch (StoreException e) {
            warnings.accept(UserError.describe(e));
            return List.of();
        }
    }

    @Override
    public void close() {
        if (mirror != null) {
            mirror.close();
        }
    }
}
