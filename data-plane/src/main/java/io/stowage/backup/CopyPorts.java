package io.stowage.backup;

import io.grpc.Channel;
import io.stowage.loop.Loop;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What the copies of one agent share.
 *
 * @param gateway may be called from any thread but the loop; empty while the agent has no watch
 * @param secretsDir holds a folder for each mounted Secret
 * @param foldersRoot no folder outside it is used: in a container, it would vanish with its backups
 */
public record CopyPorts(
        String node,
        Loop loop,
        Supplier<Optional<Channel>> gateway,
        Path secretsDir,
        Path foldersRoot,
        KnownFolders knownFolders) {}
