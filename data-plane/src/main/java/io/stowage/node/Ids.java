package io.stowage.node;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads the ids in assignments. People can edit resources, and a bad id must not stop the node. */
final class Ids {
    private Ids() {}

    /** Null unless the text is a UUID in its canonical form, so that one id never has two spellings. */
    static @Nullable UUID parse(String text) {
        try {
            UUID id = UUID.fromString(text);
            return id.toString().equals(text) ? id : null;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }
}
