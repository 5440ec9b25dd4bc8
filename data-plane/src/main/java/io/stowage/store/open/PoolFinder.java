package io.stowage.store.open;

import io.stowage.disk.BlockDevices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a known pool's device, whose name may have changed. The legs of a mirror and the paths of a multipath device
 * show the pool too. Opening one would write past the array, or keep it from being assembled, so none is ever taken.
 *
 * <p>It only reads, and blocks. The message of an exception is a sentence for the user.
 */
final class PoolFinder {
    private static final Logger LOG = LoggerFactory.getLogger(PoolFinder.class);
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);
    private static final int DOUBTS_SHOWN_MAX = 8;

    private final BlockDevices devices;
    /** So that a disk that hangs holds one thread, and is waited for once. */
    private final Map<Path, CompletableFuture<Optional<DiskSignatures>>> reads = new ConcurrentHashMap<>();

    PoolFinder(BlockDevices devices) {
        this.devices = devices;
    }

    /** Returns the path itself if no disk may hold the pool, so that a blank disk there can take its place. */
    Path find(Path path, UUID poolId) throws IOException {
        // A LUN may have taken the name, and reading a LUN can wait for ever.
        Optional<DiskSignatures> here = devices.isOnStowageLun(path) ? Optional.of(DiskSignatures.NONE) : read(path);
        UUID found = here.map(DiskSignatures::pool).orElse(null);
        if (poolId.equals(found) && partOfAnother(path, here.orElseThrow()).isEmpty()) {
            return path;
        }
        List<String> doubts = new ArrayList<>();
        // Only devices change their names.
        List<Path> holders = Files.isRegularFile(path) ? List.of() : search(path, poolId, doubts);
        if (holders.size() == 1) {
            LOG.debug("Pool {} has moved from {} to {}", poolId, path, holders.getFirst());
            return holders.getFirst();
        }
        if (holders.size() > 1) {
            throw new IOException("The pool of " + path + " is on each of " + holders + ". If they are paths or"
                    + " mirrors of one device, assemble it; if they are copies, set the pool's path to the right one");
        }
        if (here.isEmpty()) {
            throw new IOException(path + " does not answer");
        }
        if (!doubts.isEmpty()) {
            throw new IOException("The pool of " + path + " waits for its device: "
                    + String.join("; ", doubts.subList(0, Math.min(doubts.size(), DOUBTS_SHOWN_MAX))));
        }
        if (found != null && !found.equals(poolId)) {
            throw new IOException(path + " holds the pool " + found + ", and no disk holds " + poolId
                    + ": bring that disk back, or forget its pool");
        }
        return path;
    }

    private List<Path> search(Path path, UUID poolId, List<String> doubts) throws IOException {
        List<Path> holders = new ArrayList<>();
        for (Path device : devices.candidates()) {
            Optional<DiskSignatures> signatures = read(device);
            if (signatures.isEmpty()) {
                doubts.add(device + " does not answer, and may hold it");
            } else if (poolId.equals(signatures.get().pool())) {
                whyNotAdopted(device, signatures.get(), path)
                        .ifPresentOrElse(why -> doubts.addFirst(device + " " + why), () -> holders.add(device));
            }
        }
        return holders;
    }

    private Optional<String> whyNotAdopted(Path device, DiskSignatures signatures, Path wanted) throws IOException {
        Optional<String> part = partOfAnother(device, signatures);
        if (part.isPresent()) {
            return part;
        }
        if (signatures.firstPool() == null) {
            return Optional.of("ends with it, so it may be a part of a device that is not assembled");
        }
        Optional<Path> disk = devices.diskOfPartition(device);
        if (disk.isPresent() && read(disk.get()).map(DiskSignatures::raidMember).orElse(true)) {
            return Optional.of("is a partition of a member of a RAID array");
        }
        return devices.namesStackedDevice(wanted) && !devices.isStacked(device)
                ? Optional.of("is a plain disk, and the pool's path names a RAID or device-mapper device")
                : Optional.empty();
    }

    /** Refuses a device that shows a pool only because it is a part of the pool's device. */
    void requireWhole(Path device) throws IOException {
        DiskSignatures signatures = read(device).orElseThrow(() -> new IOException(device + " does not answer"));
        Optional<String> part = partOfAnother(device, signatures);
        if (part.isPresent()) {
            throw new IOException(device + " " + part.get() + ": use the assembled device");
        }
    }

    private Optional<String> partOfAnother(Path device, DiskSignatures signatures) throws IOException {
        return signatures.raidMember() && signatures.pool() != null
                ? Optional.of("is a member of a RAID array")
                : devices.claim(device);
    }

    /** Empty if the disk does not answer. */
    private Optional<DiskSignatures> read(Path path) {
        CompletableFuture<Optional<DiskSignatures>> mine = new CompletableFuture<>();
        CompletableFuture<Optional<DiskSignatures>> earlier = reads.putIfAbsent(path, mine);
        if (earlier != null) {
            return earlier.join();
        }
        Thread.ofPlatform().name("disk-search").daemon().start(() -> {
            DiskSignatures signatures;
            try {
                signatures = DiskSignatures.read(path);
            } finally {
                reads.remove(path);
            }
            mine.complete(Optional.of(signatures));
        });
        return mine.completeOnTimeout(Optional.empty(), READ_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
