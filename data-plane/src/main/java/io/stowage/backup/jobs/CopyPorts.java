package io.stowage.backup.jobs;

import io.grpc.Channel;
import io.stowage.backup.objects.KnownDirectories;
import io.stowage.loop.Loop;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What the copies of one agent share.
 *
 * @param gateway may be called from any thread but the loop; empty while the agent has no watch
 * @param secretsDir holds a folder for each mounted Secret
 * @param directoriesRoot no folder outside it is used: in a container, it would vanish with its backups
 */
public record CopyPorts(
        String node,
        Loop loop,
        Supplier<Optional<Channel>> gateway,
        Path secretsDir,
        Path directoriesRoot,
        KnownDirectories knownDirectories) {}
