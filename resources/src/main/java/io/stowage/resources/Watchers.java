package io.stowage.resources;

import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Makes watchers from one function. */
public final class Watchers {
    private Watchers() {}

    /** The listener gets the name, and the value unless it was removed. */
    public static <T> Watcher<T> of(Function<T, String> nameOf, BiConsumer<String, Optional<T>> listener) {
        return new Watcher<>() {
            @Override
            public void changed(T value) {
                listener.accept(nameOf.apply(value), Optional.of(value));
            }

            @Override
            public void removed(String name) {
                listener.accept(name, Optional.empty());
            }
        };
    }
}
