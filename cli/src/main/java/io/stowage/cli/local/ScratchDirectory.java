package io.stowage.cli.local;

import io.stowage.admin.UserError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/**
 * An agent's directory in memory, for state that must outlive the process but not the boot. After a crash of the agent
 * it holds data, and must be kept.
 */
record ScratchDirectory(Path dir) {
    private static final Path MEMORY = Path.of("/dev/shm");

    /** The name depends on the node's directory too, so that a copied cluster shares nothing with the original. */
    static ScratchDirectory of(String clusterId, Path nodeDir) throws IOException {
        boolean inMemory =
                Files.isWritable(MEMORY) && Files.getFileStore(MEMORY).type().equals("tmpfs");
        return new ScratchDirectory(
                inMemory
                        ? MEMORY.resolve("stowage-" + Directories.nameFor(clusterId + nodeDir))
                        : nodeDir.resolve("scratch"));
    }

    /** Anyone may write to /dev/shm, so check the owner and mode of a directory that exists already. */
    void create() throws IOException {
        Directories.createPrivate(dir);
        int owner = (Integer) Files.getAttribute(dir, "unix:uid", LinkOption.NOFOLLOW_LINKS);
        int self = (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        if (owner != self
                || !Files.getPosixFilePermissions(dir, LinkOption.NOFOLLOW_LINKS)
                        .equals(Directories.PRIVATE)) {
            throw new UserError(dir + " is not a private folder of yours; start the cluster as the user who made it");
        }
    }
}
