package io.stowage.disk;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open file or block device, with its size and its host's free space as they were when it was opened. */
public record DiskFile(Path path, int fd, long sizeBytes, long hostFreeBytes, boolean device, boolean direct) {
    private static final Logger LOG = LoggerFactory.getLogger(DiskFile.class);
    private static final int TYPE_MASK = 0xF000;
    private static final int TYPE_BLOCK_DEVICE = 0x6000;

    /**
     * Opens the path for this process alone, which may block. An exception's message is a sentence for the user.
     *
     * @param createBytes the size to give a missing or empty file; zero when the path must exist
     */
    public static DiskFile open(Path path, long createBytes) throws IOException {
        boolean exists = Files.exists(path);
        boolean device = exists && isBlockDevice(path);
        if (exists && !device && !Files.isRegularFile(path)) {
            throw new IOException(path + " is neither a file nor a block device");
        }
        if (!exists && createBytes == 0) {
            throw new IOException(path + " does not exist");
        }
        if (!exists) {
            createDirectoryOf(path);
        }
        // Claim a device by O_EXCL, not by flock: udev skips a device with a flock, and makes no links for it.
        DiskFile file = open(path, Libc.O_RDWR | (device ? Libc.O_EXCL : 0) | (exists ? 0 : Libc.O_CREAT), device);
        try {
            long size = device ? file.sizeBytes : lockAndSize(path, file.fd, createBytes);
            return new DiskFile(path, file.fd, size, file.hostFreeBytes, device, file.direct);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Opens a file or a device without claiming it. */
    public static DiskFile openToRead(Path path) throws IOException {
        return open(path, Libc.O_RDONLY, isBlockDevice(path));
    }

    /** Opens a file or a device for reading, and keeps it from being opened as a pool. */
    public static DiskFile claimToRead(Path path) throws IOException {
        if (Files.notExists(path)) {
            throw new IOException(path + " does not exist");
        }
        if (isBlockDevice(path)) {
            return open(path, Libc.O_RDONLY | Libc.O_EXCL, true);
        }
        if (!Files.isRegularFile(path)) {
            String what =
                    Files.isDirectory(path) ? "a directory, not a pool's file" : "neither a file nor a block device";
            throw new IOException(path + " is " + what);
        }
        DiskFile file = open(path, Libc.O_RDONLY, false);
        try {
            lockAndSize(path, file.fd, 0);
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Refuses a device that something else has claimed. */
    public static void requireUnused(Path device) throws IOException {
        open(device, Libc.O_RDONLY | Libc.O_EXCL, true).close();
    }

    private static DiskFile open(Path path, int flags, boolean device) throws IOException {
        int fd = Libc.open(path, flags | Libc.O_DIRECT);
        boolean direct = fd != -Errno.EINVAL;
        if (!direct) {
            if ((flags & Libc.O_RDWR) != 0) {
                LOG.warn("{} does not support direct I/O, so the pool goes through the page cache", path);
            }
            fd = Libc.open(path, flags);
        }
        if (fd == -Errno.EBUSY) {
            throw new IOException(
                    path + " is in use: it is mounted, part of another device, or already open as a pool");
        }
        check(fd, "open", path);
        long size = Libc.size(fd);
        if (size < 0) {
            Libc.close(fd);
            check(size, "find the size of", path);
        }
        return new DiskFile(path, fd, size, hostFreeBytes(fd, device), device, direct);
    }

    /** Blocks. A filesystem that does not say is taken to have no limit. */
    long measureHostFreeBytes() {
        return hostFreeBytes(fd, device);
    }

    private static long hostFreeBytes(int fd, boolean device) {
        long available = device ? -1 : Libc.availableBytes(fd);
        return available < 0 ? Long.MAX_VALUE : available;
    }

    /**
     * Blocks, and returns the present size or minus an error number. A file is first extended to the least size, and a
     * size above the known one is made durable, whoever set it.
     */
    long measureSize(long knownBytes, long fileBytesMin) {
        long size = Libc.size(fd);
        if (size < 0 || device) {
            return size >= 0 && size < fileBytesMin ? -Errno.ENOSPC : size;
        }
        // A file that was cut short stays so: extending it would pass off its lost end as zeros.
        if (size >= knownBytes && size < fileBytesMin) {
            int result = Libc.truncate(fd, fileBytesMin);
            if (result < 0) {
                return result;
            }
            size = fileBytesMin;
        }
        int result = size > knownBytes ? flushApart() : 0;
        return result < 0 ? result : size;
    }

    /** Linux reports a lost write once to each descriptor. This flush has its own, so the pool's next still fails. */
    private int flushApart() {
        int other = Libc.open(Path.of("/proc/self/fd/" + fd), Libc.O_RDONLY);
        if (other < 0) {
            return other;
        }
        int result = Libc.fdatasync(other);
        Libc.close(other);
        return result;
    }

    /** Blocks, and returns zero or an error number. */
    int discard(long position, long length) {
        return -(device ? Libc.discardOnDevice(fd, position, length) : Libc.punchHole(fd, position, length));
    }

    /** Blocks, and fills as much of an aligned buffer as can be read. The rest stays as it was. */
    public void read(long position, ByteBuf buffer) {
        Libc.pread(fd, AlignedBuffers.address(buffer), buffer.capacity(), position);
    }

    public static boolean isBlockDevice(Path path) throws IOException {
        return ((Integer) Files.getAttribute(path, "unix:mode") & TYPE_MASK) == TYPE_BLOCK_DEVICE;
    }

    private static void createDirectoryOf(Path path) throws IOException {
        Path directory = path.toAbsolutePath().resolveSibling("");
        try {
            Files.createDirectories(directory);
        } catch (IOException e) {
            throw new IOException("Cannot create the folder of " + path + ": " + e, e);
        }
    }

    private static long lockAndSize(Path path, int fd, long createBytes) throws IOException {
        int locked = Libc.lockExclusively(fd);
        if (locked == -Errno.EAGAIN) {
            throw new IOException(path + " is in use: it is already open as a pool, or locked by another process");
        }
        check(locked, "lock", path);
        long size = Libc.size(fd);
        check(size, "find the size of", path);
        // An empty file is treated as missing: a crash right after its creation leaves one.
        if (size > 0 || createBytes == 0) {
            return size;
        }
        check(Libc.truncate(fd, createBytes), "set the size of", path);
        check(Libc.fdatasync(fd), "flush", path);
        try (FileChannel directory = FileChannel.open(path.toRealPath().resolveSibling(""))) {
            directory.force(true);
        }
        return createBytes;
    }

    static void check(long result, String verb, Path path) throws IOException {
        if (result < 0) {
            throw new IOException("Cannot " + verb + " " + path + ": " + Errno.describe((int) -result));
        }
    }

    public void close() {
        Libc.close(fd);
    }
}
