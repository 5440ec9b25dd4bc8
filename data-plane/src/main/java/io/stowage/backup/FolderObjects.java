package io.stowage.backup;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.stowage.disk.Mounts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Objects as files. */
final class FolderObjects implements ObjectStore {
    /** Holds files while they are written. It is never removed. */
    static final String PARTIAL = "partial";

    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private final Path root;
    private volatile @Nullable Path lastFolder;

    FolderObjects(Path root) throws IOException {
        requireFolder(root);
        this.root = root;
    }

    /** A share that is not mounted must be an error, and not an empty store. */
    static void requireFolder(Path root) throws IOException {
        if (!Files.isDirectory(root)) {
            throw new IOException("there is no folder " + root + "; create or mount it");
        }
        Mounts.ofThisNode().requireMounted(root);
    }

    @Override
    public void put(String key, byte[] content) throws IOException {
        Path file = root.resolve(key);
        Path folder = folderOf(file);
        if (lastFolder == null) {
            removeAbandoned();
        }
        if (!folder.equals(lastFolder) || !Files.isDirectory(folder)) {
            Files.createDirectories(folder);
            for (Path above = folder.getParent(); above != null && above.startsWith(root); above = above.getParent()) {
                sync(above);
            }
            lastFolder = folder;
        }
        Path partial = root.resolve(PARTIAL).resolve(UUID.randomUUID().toString());
        try {
            try (FileChannel channel = FileChannel.open(partial, CREATE_NEW, WRITE)) {
                ByteBuffer bytes = ByteBuffer.wrap(content);
                while (bytes.hasRemaining()) {
                    channel.write(bytes);
                }
                channel.force(true);
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
        sync(folder);
    }

    private void removeAbandoned() throws IOException {
        Instant limit = Instant.now().minus(ABANDONED_AFTER);
        for (Path file : entries(Files.createDirectories(root.resolve(PARTIAL)))) {
            boolean ours =
                    Series.UUID.matcher(String.valueOf(file.getFileName())).matches();
            if (ours && file.toFile().lastModified() < limit.toEpochMilli()) {
                Files.deleteIfExists(file);
            }
        }
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        try (InputStream in = Files.newInputStream(root.resolve(key))) {
            return Optional.of(in.readNBytes(bytesMax));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    @Override
    public void delete(String key) throws IOException {
        Path file = root.resolve(key);
        Files.deleteIfExists(file);
        try {
            sync(folderOf(file));
            for (Path folder = file.getParent(); folder != null && !folder.equals(root); folder = folder.getParent()) {
                Files.delete(folder);
            }
        } catch (DirectoryNotEmptyException | NoSuchFileException _) {
            // The folder is still in use, or another thread has removed it.
        }
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        for (Path entry : entries(root.resolve(prefix))) {
            String key = prefix + entry.getFileName();
            if (Files.isDirectory(entry)) {
                list(key + "/", visitor);
            } else {
                visitor.visit(key);
            }
        }
    }

    private static List<Path> entries(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException _) {
            return List.of();
        }
    }

    private static Path folderOf(Path file) {
        return Objects.requireNonNull(file.getParent());
    }

    private static void sync(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder)) {
            channel.force(true);
        }
    }

    @Override
    public String describe(String key) {
        return root.resolve(key).toString();
    }

    @Override
    public void close() {}
}
