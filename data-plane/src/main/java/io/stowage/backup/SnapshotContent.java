package io.stowage.backup;

import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The snapshot that a backup copies. Thread-safe. */
public interface SnapshotContent {
    /** The bytes of the ranges, one after the other. They are whole blocks, and at most 1 MiB together. */
    byte[] read(List<ByteRange> ranges) throws IOException;

    /**
     * Lists, from the start of a range, at least the blocks that differ from an earlier snapshot.
     *
     * @param baseId null to list the blocks that are not zeros
     * @return empty if the earlier snapshot is gone
     */
    Optional<ChangeList> changes(@Nullable String baseId, ByteRange within) throws IOException;
}
