package io.stowage.cli.local;

import io.stowage.admin.UserError;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Keeps two commands from starting or stopping the same process. Each process is guarded by a lock on one byte of the
 * lock file.
 */
record ClusterLock(FileChannel file) implements AutoCloseable {
    static ClusterLock all(Path dir) throws IOException {
        return take(dir, 0, Long.MAX_VALUE);
    }

    static ClusterLock one(Layout layout, String process) throws IOException {
        return take(layout.dir(), layout.processes().indexOf(process), 1);
    }

    private static ClusterLock take(Path dir, long first, long count) throws IOException {
        FileChannel file =
                FileChannel.open(dir.resolve(Layout.LOCK_FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (file.tryLock(first, count, false) != null) {
                return new ClusterLock(file);
            }
        } catch (OverlappingFileLockException _) {
            // Another thread of this JVM holds the lock. Treat it like another process.
        }
        file.close();
        throw new UserError(
                "another 'stowage local' command is starting or stopping the cluster in " + dir + "; wait for it");
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
