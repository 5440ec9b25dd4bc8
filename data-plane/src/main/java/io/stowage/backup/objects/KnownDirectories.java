package io.stowage.backup.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.disk.Mounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * The directories that this node has sent backups to. A share that is not mounted leaves an empty directory behind, and
 * new backups there would lie on the node's own disk, hidden once the share is back.
 */
public record KnownDirectories(Path stateDir) {
    /** Call it before each backup to a directory. It refuses a known directory whose earlier content is gone. */
    public void admit(Path directory) throws IOException {
        DirectoryCalls.of(directory.normalize()).run(() -> check(directory));
    }

    private void check(Path directory) throws IOException {
        DirectoryObjects.requireDirectory(directory);
        Mounts.ofThisNode().requireOutsideContainer(directory, stateDir);
        Path sentinel = directory.resolve(DirectoryObjects.PARTIAL);
        Path known = stateDir.resolve("backup-folders")
                .resolve(UUID.nameUUIDFromBytes(directory.normalize().toString().getBytes(UTF_8))
                        .toString());
        if (!Files.exists(known)) {
            Files.createDirectories(sentinel);
            Files.createDirectories(known);
        } else if (!Files.isDirectory(sentinel)) {
            throw new IOException(directory + " has lost its earlier backups, so it may not be mounted: mount it, or"
                    + " create the folder " + sentinel + " to start anew");
        }
    }
}
