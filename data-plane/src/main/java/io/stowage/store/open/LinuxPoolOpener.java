package io.stowage.store.open;

import io.stowage.disk.BlockDevices;
import io.stowage.disk.DiskEngine;
import io.stowage.disk.DiskFile;
import io.stowage.disk.LinuxDisk;
import io.stowage.disk.MappedScratchSpace;
import io.stowage.disk.Mounts;
import io.stowage.loop.NettyLoop;
import io.stowage.protocol.PoolMessages;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.PoolSettings;
import io.stowage.store.format.Geometry;
import io.stowage.store.format.PoolDisk;
import io.stowage.store.format.Refusal;
import io.stowage.store.tree.CacheMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens pools on this node's files and block devices. */
public final class LinuxPoolOpener implements PoolOpener, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LinuxPoolOpener.class);
    private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(3);

    private final NettyLoop loop;
    private final Path scratchDir;
    private final Path stateDir;
    private final BlockDevices devices;
    private final PoolSettings settings;
    private final CacheMemory memory;
    private final PoolFinder finder;
    private final RefusedDevices refusedDevices;
    private final SplittableRandom random = new SplittableRandom(new SecureRandom().nextLong());
    private final Map<LinuxDisk, Held> held = new ConcurrentHashMap<>();
    private volatile boolean closed;

    private record Held(Path path, MappedScratchSpace scratch) {}

    /** For a process that keeps nothing but its scratch. */
    public LinuxPoolOpener(NettyLoop loop, Path scratchDir) {
        this(loop, scratchDir, scratchDir);
    }

    /** @param scratchDir a directory on a tmpfs that outlives this process */
    public LinuxPoolOpener(NettyLoop loop, Path scratchDir, Path stateDir) {
        this(loop, scratchDir, stateDir, new CacheMemory(CacheMemory.DEFAULT_BYTES));
    }

    /** @param memory is shared by all pools */
    public LinuxPoolOpener(NettyLoop loop, Path scratchDir, Path stateDir, CacheMemory memory) {
        this(loop, scratchDir, stateDir, BlockDevices.ofThisNode(), PoolSettings.PRODUCTION, memory);
    }

    public LinuxPoolOpener(
            NettyLoop loop,
            Path scratchDir,
            Path stateDir,
            BlockDevices devices,
            PoolSettings settings,
            CacheMemory memory) {
        this.memory = memory;
        this.loop = loop;
        this.scratchDir = scratchDir;
        this.stateDir = stateDir;
        this.devices = devices;
        this.settings = settings;
        finder = new PoolFinder(devices);
        refusedDevices = new RefusedDevices(loop::nanoTime);
    }

    @Override
    public void open(Request request, Consumer<Pool> opened, Consumer<String> refused) {
        Opening opening = new Opening(request, opened, refused);
        opening.offLoop(opening::locate);
    }

    private interface BlockingStep {
        void run() throws IOException;
    }

    /** One try to open one pool. */
    private final class Opening {
        private final Request request;
        private final Consumer<Pool> opened;
        private final Consumer<String> refused;

        Opening(Request request, Consumer<Pool> opened, Consumer<String> refused) {
            this.request = request;
            this.opened = opened;
            this.refused = refused;
        }

        /** A thread each, so that a disk that hangs holds up no other. */
        void offLoop(BlockingStep step) {
            Thread.ofPlatform().name("pool-opener").daemon().start(() -> {
                try {
                    step.run();
                } catch (IOException | InvalidPathException e) {
                    loop.execute(() -> refused.accept(String.valueOf(e.getMessage())));
                } catch (RuntimeException | LinkageError e) {
                    LOG.error("Opening {} failed", request.path(), e);
                    loop.execute(() -> refused.accept("Cannot open " + request.path() + ": " + e));
                }
            });
        }

        void locate() throws IOException {
            DiskEngine engine = DiskEngine.configured();
            Path named = Path.of(request.path());
            UUID expected = request.expectedId();
            Path path = expected != null && request.fileSizeBytes() == 0 ? finder.find(named, expected) : named;
            if (devices.isOnStowageLun(path)) {
                throw new IOException(
                        path + " is a Stowage LUN, or lies on one: a pool cannot live on a volume that Stowage serves");
            }
            if (Files.exists(path) && DiskFile.isBlockDevice(path)) {
                DiskFile.requireUnused(path);
                finder.requireWhole(path);
                onLoop(DiskFile.openToRead(path), engine, (disk, _) -> probe(path, disk, engine));
            } else {
                checkFile(path);
                load(DiskFile.open(path, request.fileSizeBytes()), engine, refused);
            }
        }

        private void checkFile(Path path) throws IOException {
            UUID expected = request.expectedId();
            if (expected != null && expected.equals(DiskSignatures.read(path).pool())) {
                return;
            }
            Mounts mounts = Mounts.ofThisNode();
            mounts.requireMounted(path);
            mounts.requireOutsideContainer(path, stateDir);
            if (request.fileSizeBytes() == 0 || (Files.exists(path) && Files.size(path) > 0)) {
                return;
            }
            if (expected != null) {
                throw new IOException(
                        path + PoolMessages.FILE_MISSING + ", so the pool waits: mount its disk, or put the"
                                + " file back. To give up its data, put a blank file there with 'truncate --size="
                                + request.fileSizeBytes() + "'");
            }
            try {
                Geometry.of(request.fileSizeBytes(), settings);
            } catch (Refusal e) {
                throw new IOException(path + " " + e.getMessage(), e);
            }
        }

        /** Judges a device while it is open only for reading, which udev does not notice. */
        private void probe(Path path, LinuxDisk disk, DiskEngine engine) {
            new DiskProbe(new PoolDisk(path.toString(), disk, loop), request.wipe())
                    .start(
                            finding -> disk.close(() -> openDevice(path, finding, engine)),
                            refusal -> disk.close(() -> refused.accept(path + " " + refusal.getMessage())));
        }

        private void openDevice(Path path, DiskProbe.Finding finding, DiskEngine engine) {
            refusedDevices
                    .reason(path, finding)
                    .ifPresentOrElse(
                            refused,
                            () -> offLoop(() -> load(DiskFile.open(path, 0), engine, reason -> {
                                refusedDevices.add(path, finding, reason);
                                refused.accept(reason);
                            })));
        }

        private void load(DiskFile file, DiskEngine engine, Consumer<String> loadRefused) throws IOException {
            if (!file.path().equals(Path.of(request.path()))) {
                LOG.info("Pool {} has moved from {} to {}", request.expectedId(), request.path(), file.path());
            }
            onLoop(
                    file,
                    engine,
                    (disk, scratch) -> new PoolHost(loop, scratch, random, settings, memory)
                            .open(file.path().toString(), disk, request.wipe(), opened, loadRefused));
        }

        private void onLoop(DiskFile file, DiskEngine engine, BiConsumer<LinuxDisk, MappedScratchSpace> use)
                throws IOException {
            if (closed) {
                file.close();
                throw new IOException(file.path() + " was not opened, because the agent is stopping");
            }
            loop.execute(() -> {
                LinuxDisk disk = new LinuxDisk(loop, file, engine);
                MappedScratchSpace scratch = new MappedScratchSpace(scratchDir);
                held.put(disk, new Held(file.path(), scratch));
                var _ = disk.released().thenRun(() -> held.remove(disk));
                use.accept(disk, scratch);
            });
        }
    }

    /**
     * Refuses to open more, and lets go of the pools that are still open, as a kill would. Linux keeps all of an exited
     * process's files open while one of its disks hangs, so the next agent could otherwise open none. Stop the loop next.
     */
    @Override
    public void close() {
        closeAll(List.of(this));
    }

    /** Closes them side by side, so that disks that hang cost their timeout once. */
    public static void closeAll(List<LinuxPoolOpener> openers) {
        List<CompletableFuture<Void>> releases = new ArrayList<>();
        for (LinuxPoolOpener opener : openers) {
            opener.closed = true;
            opener.held.forEach((disk, pool) -> releases.add(opener.release(disk, pool)));
        }
        releases.forEach(CompletableFuture::join);
    }

    private CompletableFuture<Void> release(LinuxDisk disk, Held pool) {
        loop.execute(disk::release);
        return disk.released()
                .thenRunAsync(pool.scratch::unlock, loop)
                .orTimeout(RELEASE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(_ -> {
                    LOG.error("{} hangs. This process cannot end until that disk answers or fails", pool.path);
                    return null;
                });
    }
}
