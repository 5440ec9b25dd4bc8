package io.stowage.backup.jobs;

import io.grpc.Channel;
import io.stowage.backup.objects.KnownDirectories;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What the backups and restores of one agent share.
 *
 * @param gateway may be called from any thread but the loop; empty while the agent is not connected
 * @param secretsDir holds a directory for each mounted Secret
 * @param directoriesRoot backups go to no directory outside it, since that would vanish with the agent's container
 */
public record CopyPorts(
        String node,

        Supplier<Optional<Channel>> gateway,
        Path secretsDir,
        Path directoriesRoot,
        KnownDirectories knownDirectories) {}
