package io.stowage.backup;

import java.io.IOException;
import java.util.Optional;

/** The volume that a restore fills. Thread-safe. A call does not return while its change may still take effect. */
public interface VolumeContent {
    long sizeBytes() throws IOException;

    /** Empty if a block is unreadable. */
    Optional<byte[]> read(long offset, int length) throws IOException;

    void write(long offset, byte[] content) throws IOException;

    /** Makes the range read as zeros. It may be empty. */
    void clear(long offset, long length) throws IOException;

    void flush() throws IOException;
}
