package io.stowage.backup.objects;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.ByteSource;
import com.google.common.io.ByteStreams;
import io.stowage.disk.Mounts;
import java.io.IOException;
import java.nio.channels.Channels;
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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Objects as files under one directory. A file is written aside and then renamed, so a put is atomic. */
public final class DirectoryObjects implements ObjectStore {
    /**
     * The subdirectory for files that are being written. It stays for good, so {@link KnownDirectories} can look for
     * it.
     */
    static final String PARTIAL = "partial";

    /** A UUID, as {@link #put} names its partial files. Any other file there is not ours to remove. */
    private static final Pattern PARTIAL_NAME = Pattern.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

    private static final int READ_BYTES_MAX = 128 << 10;

    private final Path root;
    private final DirectoryCalls calls;
    private volatile @Nullable Path lastDirectory;

    public DirectoryObjects(Path root) throws IOException {
        this.root = root;
        calls = DirectoryCalls.of(root);
        calls.run(() -> requireDirectory(root));
    }

    /** A share that is not mounted must be an error, and not an empty store. */
    static void requireDirectory(Path root) throws IOException {
        if (!Files.isDirectory(root)) {
            throw new IOException("there is no folder " + root + "; create or mount it");
        }
        Mounts.ofThisNode().requireMounted(root);
    }

    @Override
    public void put(String key, ByteSource content) throws IOException {
        calls.run(() -> write(root.resolve(key), content));
    }

    private void write(Path file, ByteSource content) throws IOException {
        Path directory = directoryOf(file);
        if (lastDirectory == null) {
            removeAbandoned();
        }
        if (!directory.equals(lastDirectory) || !Files.isDirectory(directory)) {
            Files.createDirectories(directory);
            for (Path above = directory.getParent();
                    above != null && above.startsWith(root);
                    above = above.getParent()) {
                sync(above);
            }
            lastDirectory = directory;
        }
        Path partial = root.resolve(PARTIAL).resolve(UUID.randomUUID().toString());
        try {
            try (FileChannel channel = FileChannel.open(partial, CREATE_NEW, WRITE)) {
                // In small steps, or the channel would keep a direct buffer as large as the object on each thread.
                content.openStream().transferTo(Channels.newOutputStream(channel));
                channel.force(true);
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
        sync(directory);
    }

    private void removeAbandoned() throws IOException {
        Instant limit = Instant.now().minus(ABANDONED_AFTER);
        for (Path file : entries(Files.createDirectories(root.resolve(PARTIAL)))) {
            boolean ours =
                    PARTIAL_NAME.matcher(String.valueOf(file.getFileName())).matches();
            if (ours && file.toFile().lastModified() < limit.toEpochMilli()) {
                Files.deleteIfExists(file);
            }
        }
    }

    @Override
    public Optional<byte[]> get(String key, int bytesMax) throws IOException {
        return calls.call(() -> read(root.resolve(key), bytesMax));
    }

    private static Optional<byte[]> read(Path file, int bytesMax) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            byte[] content = new byte[(int) Math.min(channel.size(), bytesMax)];
            for (int at = 0; at < content.length; at += READ_BYTES_MAX) {
                ByteStreams.readFully(
                        Channels.newInputStream(channel), content, at, Math.min(READ_BYTES_MAX, content.length - at));
            }
            return Optional.of(content);
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    @Override
    public void delete(String key) throws IOException {
        calls.run(() -> remove(root.resolve(key)));
    }

    private void remove(Path file) throws IOException {
        Files.deleteIfExists(file);
        try {
            sync(directoryOf(file));
            for (Path directory = file.getParent();
                    directory != null && !directory.equals(root);
                    directory = directory.getParent()) {
                Files.delete(directory);
            }
        } catch (DirectoryNotEmptyException | NoSuchFileException _) {
            // The directory is still in use, or another thread has removed it.
        }
    }

    @Override
    public void list(String prefix, Visitor visitor) throws IOException {
        walk(prefix, visitor);
    }

    private boolean walk(String prefix, Visitor visitor) throws IOException {
        for (String name : calls.call(() -> names(root.resolve(prefix)))) {
            if (!(name.endsWith("/") ? walk(prefix + name, visitor) : visitor.visit(prefix + name))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public List<String> directories(String prefix) throws IOException {
        return calls.call(() -> names(root.resolve(prefix))).stream()
                .filter(name -> name.endsWith("/"))
                .map(name -> name.substring(0, name.length() - 1))
                .toList();
    }

    /** Those of directories end in a slash. */
    private static List<String> names(Path directory) throws IOException {
        return entries(directory).stream()
                .map(entry -> entry.getFileName() + (Files.isDirectory(entry) ? "/" : ""))
                .toList();
    }

    private static List<Path> entries(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException _) {
            return List.of();
        }
    }

    private static Path directoryOf(Path file) {
        return Objects.requireNonNull(file.getParent());
    }

    private static void sync(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory)) {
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
