package io.stowage.disk;

import static io.stowage.loop.Invariant.check;
import static io.stowage.loop.Workers.threads;

import io.netty.buffer.ByteBuf;
import io.stowage.block.AlignedBuffers;
import io.stowage.loop.NettyLoop;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A {@link DiskFile} on the data loop. Flushes run on threads: AIO would hand them to a thread too, and the kernel's lacks {@link IoFlusher}'s flag. Discards and refreshes have a thread each, so that a slow one holds up no flush.
 */
public final class LinuxDisk implements Disk {
    private static final Logger LOG = LoggerFactory.getLogger(LinuxDisk.class);

    private static final int THREADS_WITH_AIO = 2;
    private static final int THREADS_WITHOUT_AIO = 16;

    private final NettyLoop loop;
    private final DiskFile file;
    private final @Nullable AioQueue aio;
    private final ExecutorService threads;
    private final ExecutorService submitter = threads("disk-submit-", 1);
    private final ExecutorService discarder = threads("disk-discard-", 1);
    private final ExecutorService refresher = threads("disk-refresh-", 1);
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private long sizeBytes;
    private long hostFreeBytes;
    private long hostSizeBytes;
    private boolean discardsSupported = true;

    private boolean releasing;

    /** Runs on the loop, and takes the file. */
    public LinuxDisk(NettyLoop loop, DiskFile file, DiskEngine engine) {
        this.loop = loop;
        this.file = file;
        sizeBytes = file.sizeBytes();
        hostFreeBytes = file.hostFreeBytes();
        aio = engine == DiskEngine.AIO && file.direct() ? startAio(loop, file, submitter) : null;
        if (aio == null) {
            LOG.info("{} is read and written by a pool of threads", file.path());
        }
        threads = threads("disk-", aio == null ? THREADS_WITHOUT_AIO : THREADS_WITH_AIO);
    }

    private static @Nullable AioQueue startAio(NettyLoop loop, DiskFile file, Executor submitter) {
        try {
            return new AioQueue(loop, file.fd(), submitter);
        } catch (IOException e) {
            LOG.warn("Linux AIO is not available for {} ({})", file.path(), e.getMessage());
            return null;
        }
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public long hostFreeBytes() {
        return hostFreeBytes;
    }

    @Override
    public long hostSizeBytes() {
        return hostSizeBytes;
    }

    @Override
    public boolean canRefresh() {
        return true;
    }

    @Override
    public void refresh(long fileBytesMin, Done done) {
        if (releasing) {
            return;
        }
        long knownBytes = sizeBytes;
        refresher.execute(() -> {
            long size = file.measureSize(knownBytes, fileBytesMin);
            long free = file.measureHostFreeBytes();
            long hostSize = file.device() ? 0 : file.path().toFile().getTotalSpace();
            loop.execute(() -> {
                sizeBytes = Math.max(sizeBytes, size);
                hostFreeBytes = free;
                hostSizeBytes = hostSize;
                done.done(size < 0 ? (int) -size : 0);
            });
        });
    }

    @Override
    public ByteBuf allocate(int bytes) {
        return AlignedBuffers.allocate(bytes);
    }

    @Override
    public boolean takesAsItIs(ByteBuf buffer) {
        return AlignedBuffers.isAligned(buffer);
    }

    @Override
    public void read(long position, ByteBuf buffer, int index, int length, Done done) {
        start(Transfer.Kind.READ, position, buffer, index, length, done);
    }

    @Override
    public void write(long position, ByteBuf buffer, int index, int length, Done done) {
        start(Transfer.Kind.WRITE, position, buffer, index, length, done);
    }

    /**
     * Needs direct I/O. With the page cache, Linux reports a failed writeback to one caller only. If a durable write
     * took that error, the next flush would succeed although data was lost.
     */
    @Override
    public boolean canWriteDurably() {
        return aio != null;
    }

    @Override
    public void writeDurably(long position, ByteBuf buffer, int index, int length, Done done) {
        check(canWriteDurably(), "a durable write needs AIO");
        start(Transfer.Kind.DURABLE_WRITE, position, buffer, index, length, done);
    }

    private void start(Transfer.Kind kind, long position, ByteBuf buffer, int index, int length, Done done) {
        // The kernel gets a bare address, and a write past the end would grow a file.
        if (index < 0 || length > buffer.capacity() - index || position < 0 || position > sizeBytes() - length) {
            throw new IndexOutOfBoundsException(length + " bytes at " + position + " from index " + index);
        }
        Transfer transfer = new Transfer(kind, position, AlignedBuffers.address(buffer) + index, length, done);
        if (aio != null) {
            aio.add(transfer);
        } else {
            onThread(threads, () -> transferBlocking(transfer), done);
        }
    }

    private int transferBlocking(Transfer transfer) {
        int errno = 0;
        while (errno == 0 && transfer.length() > 0) {
            errno = transfer.advance(
                    transfer.kind == Transfer.Kind.WRITE
                            ? Libc.pwrite(file.fd(), transfer.address(), transfer.length(), transfer.position())
                            : Libc.pread(file.fd(), transfer.address(), transfer.length(), transfer.position()));
        }
        return errno;
    }

    @Override
    public void flush(Done done) {
        onThread(threads, () -> -Libc.fdatasync(file.fd()), done);
    }

    @Override
    public void discard(long position, long length, Done done) {
        if (position < 0 || length < 0 || position > sizeBytes - length) {
            throw new IndexOutOfBoundsException("A discard of " + length + " bytes at " + position);
        }
        boolean ask = discardsSupported;
        onThread(discarder, () -> ask ? file.discard(position, length) : 0, errno -> {
            boolean unsupported = errno == Errno.EOPNOTSUPP || errno == Errno.ENOTTY;
            if (unsupported && discardsSupported) {
                discardsSupported = false;
                LOG.info("{} does not support discards, and is sent no more", file.path());
            }
            done.done(unsupported ? 0 : errno);
        });
    }

    @Override
    public void close(Runnable closed) {
        release();
        var _ = released.thenRun(() -> loop.execute(closed));
    }

    /**
     * Closes the file as soon as the kernel has ended the requests that it has, as the end of the process would. Later
     * requests are never answered, and queued ones may not be. Runs on the loop.
     */
    public void release() {
        if (releasing) {
            return;
        }
        releasing = true;
        Runnable stopAio = aio == null ? () -> {} : aio.detach();
        Thread.ofPlatform().name("disk-close").daemon().start(() -> {
            submitter.close();
            threads.close();
            discarder.close();
            refresher.close();
            stopAio.run();
            file.close();
            released.complete(null);
        });
    }

    /** Completes once the file is closed. */
    public CompletableFuture<Void> released() {
        return released;
    }

    private void onThread(Executor executor, IntSupplier call, Done done) {
        if (releasing) {
            return;
        }
        executor.execute(() -> {
            int errno = call.getAsInt();
            loop.execute(() -> done.done(errno));
        });
    }
}
