package io.stowage.backup;

import io.stowage.backup.format.Manifest;
import java.io.IOException;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The pages of one backup, in either format. Whatever comes from here has been checked. */
interface Pages {
    /** The keys of the page's packs or chunks. */
    Set<String> objects(int page) throws IOException;

    /** Reads the page's objects, but for the skipped ones, and passes on each damage. */
    void verify(int page, Set<String> skipped, CopyProgress progress, Consumer<DamagedException> damage)
            throws IOException;

    /**
     * Makes the volume equal to the page, and writes only what differs.
     *
     * @param base what the volume held, in the same format and layout
     */
    void restore(int page, VolumeContent volume, @Nullable Manifest base, CopyProgress progress) throws IOException;
}
