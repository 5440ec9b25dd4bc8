package io.stowage.cli.bench;

import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.bench.runner.Interruption;
import io.stowage.bench.workload.Workload;
import io.stowage.cli.local.LocalCluster;
import io.stowage.cli.local.Settings;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A local cluster in a new directory and on free ports. Closing it ends its processes and deletes the directory. */
record ThrowawayCluster(LocalCluster cluster, PrintWriter err) implements AutoCloseable {
    static final String DIR_HELP = "The folder, on the disk to measure, in which the throwaway cluster gets its own."
            + " Default: the first of $$TMPDIR, /var/tmp, /tmp and your home that is on a disk and has room.";

    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs", "devtmpfs");
    private static final long POOL_HEADROOM_BYTES = 192 << 20;
    // Below the ephemeral range, in which an outgoing connection could take the port of a killed node.
    private static final int FIRST_PORT = 20_000;
    private static final int LAST_PORT = 30_000;
    private static final int PORT_ATTEMPTS_MAX = 100;

    /** Each pool has room for one replica of {@code volumeBytes}. */
    static ThrowawayCluster start(@Nullable Path parent, int nodes, long volumeBytes, Waiter waiter, PrintWriter err)
            throws IOException {
        long poolBytes = volumeBytes + volumeBytes / 16 + POOL_HEADROOM_BYTES;
        Path chosen = chooseDirectory(parent == null ? defaultDirectories() : List.of(parent), nodes * poolBytes);
        Settings settings = Settings.of(nodes, freePorts(2 * nodes + 1), poolBytes, false);
        Path dir = Files.createTempDirectory(chosen, "stowage-");
        ThrowawayCluster throwaway = null;
        try {
            throwaway = new ThrowawayCluster(LocalCluster.create(dir, settings), err);
            throwaway.cluster.up(waiter);
            return throwaway;
        } catch (IOException | RuntimeException e) {
            if (throwaway != null) {
                throwaway.close();
            } else {
                Interruption.cleanUp(err, dir.toString(), () -> Files.delete(dir));
            }
            throw e;
        }
    }

    private static List<Path> defaultDirectories() {
        return Stream.of(System.getenv("TMPDIR"), "/var/tmp", "/tmp", System.getProperty("user.home"))
                .filter(Objects::nonNull)
                .filter(name -> !name.isEmpty())
                .map(Path::of)
                .toList();
    }

    static Path chooseDirectory(List<Path> candidates, long neededBytes) throws IOException {
        List<String> reasons = new ArrayList<>();
        for (Path directory : candidates) {
            if (!Files.isDirectory(directory) || !Files.isWritable(directory)) {
                reasons.add(directory + " is not a folder that you can write to");
                continue;
            }
            FileStore store = Files.getFileStore(directory);
            if (IN_MEMORY.contains(store.type())) {
                reasons.add(directory + " is in memory (" + store.type() + ")");
            } else if (store.getUsableSpace() < neededBytes) {
                reasons.add(directory + " has only " + Sizes.approximate(store.getUsableSpace()) + " free");
            } else {
                return directory;
            }
        }
        throw new UserError("the cluster needs " + Sizes.approximate(neededBytes) + " on a disk, but "
                + String.join(", ", reasons) + "; name another folder with --dir, or " + Workload.MEASURE_LESS);
    }

    private static int freePorts(int count) {
        for (int attempt = 0; attempt < PORT_ATTEMPTS_MAX; attempt++) {
            int first = ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT);
            if (IntStream.range(first, first + count).allMatch(ThrowawayCluster::isFree)) {
                return first;
            }
        }
        throw new UserError("found no " + count + " free ports in a row from " + FIRST_PORT + " to " + LAST_PORT);
    }

    private static boolean isFree(int port) {
        try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    @Override
    public void close() {
        Interruption.cleanUp(err, "the cluster in " + cluster.dir(), cluster::destroy);
    }
}
