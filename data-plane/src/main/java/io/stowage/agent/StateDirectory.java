package io.stowage.agent;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.Set;

/**
 * What an agent keeps on its node between runs: a lock, so that only one agent runs, and the key of its CHAP secrets.
 */
final class StateDirectory implements AutoCloseable {
    private static final int KEY_BYTES = 32;

    private final Path directory;
    private final FileChannel lock;

    StateDirectory(Path directory) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.lock = FileChannel.open(directory.resolve("agent.lock"), CREATE, WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new IOException("another agent is using the state folder " + directory
                    + ". One that was killed holds it until its disks have answered or failed");
        }
    }

    byte[] chapKey() throws IOException {
        Path file = directory.resolve("chap.key");
        if (!Files.exists(file)) {
            createKey(file);
        }
        if (Files.size(file) != KEY_BYTES) {
            throw new IOException(file + " is damaged; remove it, and attach this node's volumes again");
        }
        return Files.readAllBytes(file);
    }

    private void createKey(Path file) throws IOException {
        byte[] key = new byte[KEY_BYTES];
        new SecureRandom().nextBytes(key);
        Path draft = directory.resolve("chap.key.new");
        try (FileChannel channel = FileChannel.open(
                draft,
                Set.of(CREATE, WRITE, TRUNCATE_EXISTING),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            channel.write(ByteBuffer.wrap(key));
            channel.force(true);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel parent = FileChannel.open(directory, READ)) {
            parent.force(true);
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
