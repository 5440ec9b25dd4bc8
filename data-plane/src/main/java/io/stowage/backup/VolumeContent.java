package io.stowage.backup;

import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The volume that a restore fills. Thread-safe. A call does not return while its change may still take effect. */
public interface VolumeContent {
    long sizeBytes() throws IOException;

    /** The bytes of the ranges, one after the other. Empty if a block is unreadable. */
    Optional<byte[]> read(List<ByteRange> ranges) throws IOException;

    /** The content begins with the bytes of the ranges, one after the other. */
    void write(List<ByteRange> ranges, byte[] content) throws IOException;

    /** Makes the ranges read as zeros. They ascend, and may be empty. */
    void clear(List<ByteRange> ranges) throws IOException;

    void flush() throws IOException;
}
