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

/** What an agent keeps on its node between runs: a lock, so that it runs once, and the key of its CHAP secrets. */
final class StateFolder implements AutoCloseable {
    private static final int KEY_BYTES = 32;

    private final Path folder;
    private final FileChannel lock;

    StateFolder(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.lock = FileChannel.open(folder.resolve("agent.lock"), CREATE, WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new IOException("another agent is using the state folder " + folder
                    + ". One that was killed holds it until its disks have answered or failed");
        }
    }

    byte[] chapKey() throws IOException {
        Path file = folder.resolve("chap.key");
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
        Path draft = folder.resolve("chap.key.new");
        try (FileChannel channel = FileChannel.open(
                draft,
                Set.of(CREATE, WRITE, TRUNCATE_EXISTING),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            channel.write(ByteBuffer.wrap(key));
            channel.force(true);
        }
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel directory = FileChannel.open(folder, READ)) {
            directory.force(true);
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
