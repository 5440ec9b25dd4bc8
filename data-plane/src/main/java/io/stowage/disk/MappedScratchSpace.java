package io.stowage.disk;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Scratch as one mapped file for each pool, in a directory that should be on a tmpfs. */
public final class MappedScratchSpace implements ScratchSpace {
    private static final Logger LOG = LoggerFactory.getLogger(MappedScratchSpace.class);
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    private final Path directory;
    private final List<MappedFile> opened = new ArrayList<>();

    public MappedScratchSpace(Path directory) {
        this.directory = directory;
    }

    @Override
    public UUID bootId() throws IOException {
        return UUID.fromString(Files.readString(BOOT_ID).strip());
    }

    @Override
    public Scratch open(UUID poolId) throws IOException {
        try {
            Files.createDirectories(directory);
        } catch (IOException e) {
            throw new IOException("Cannot create the scratch folder " + directory + ": " + e, e);
        }
        Path path = fileOf(poolId);
        int fd = Libc.open(path, Libc.O_RDWR | Libc.O_CREAT);
        DiskFile.check(fd, "open the scratch file", path);
        try {
            if (Libc.lockExclusively(fd) < 0) {
                throw new IOException("Pool " + poolId + " is already open from another path, which holds " + path);
            }
            opened.add(new MappedFile(path, fd));
            return opened.getLast();
        } catch (IOException e) {
            Libc.close(fd);
            throw e;
        }
    }

    private Path fileOf(UUID poolId) {
        return directory.resolve(poolId + ".scratch");
    }

    /** What the last holder left, or nothing. The caller keeps the pool from being opened. */
    public MemorySegment mapToRead(UUID poolId) throws IOException {
        try (FileChannel channel = FileChannel.open(fileOf(poolId), READ)) {
            return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
        } catch (NoSuchFileException _) {
            return MemorySegment.NULL;
        }
    }

    /** Lets another process take what was opened here. The memory stays mapped, and must no longer be changed. */
    public void unlock() {
        opened.forEach(MappedFile::unlock);
    }

    @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the file.
    private static final class MappedFile implements Scratch {
        private final Path path;
        private final int lockFd;
        private Arena arena = Arena.ofShared();
        private MemorySegment memory;
        private boolean locked = true;

        MappedFile(Path path, int lockFd) throws IOException {
            this.path = path;
            this.lockFd = lockFd;
            memory = map(path, arena);
        }

        private static MemorySegment map(Path path, Arena arena) throws IOException {
            try (FileChannel channel = FileChannel.open(path, READ, WRITE)) {
                return channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size(), arena);
            }
        }

        @Override
        public MemorySegment memory() {
            return memory;
        }

        @Override
        public void reset(long bytes) throws IOException {
            arena.close();
            arena = Arena.ofShared();
            // Write every page now. If a full tmpfs could not supply one later, the process would die of SIGBUS.
            try (FileChannel channel = FileChannel.open(path, WRITE)) {
                channel.truncate(0);
                ByteBuffer zeros = ByteBuffer.allocate(64 << 10);
                for (long at = 0; at < bytes; ) {
                    at += channel.write(zeros.clear().limit((int) Math.min(zeros.capacity(), bytes - at)), at);
                }
            } catch (IOException e) {
                throw new IOException(
                        "No room for " + (bytes >> 10) + " KiB of scratch memory in " + path + ": " + e.getMessage(),
                        e);
            }
            memory = map(path, arena);
        }

        @Override
        public void close() {
            arena.close();
            unlock();
        }

        void unlock() {
            if (locked) {
                locked = false;
                Libc.close(lockFd);
            }
        }

        @Override
        public void delete() {
            try {
                Files.deleteIfExists(path);
            } catch (IOException e) {
                LOG.warn("Cannot delete the scratch file {}: {}", path, e.toString());
            }
            close();
        }
    }
}
