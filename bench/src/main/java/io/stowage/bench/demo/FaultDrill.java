package io.stowage.bench.demo;

import com.google.errorprone.annotations.FormatMethod;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.load.SequentialPass;
import io.stowage.bench.runner.LocalRunner;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Sizes;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Kills a replica's node under checked load, brings it back, and tells what the application saw. */
public final class FaultDrill {
    public static final long VOLUME_BYTES_MAX = 256 << 20;

    private static final String VOLUME = "demo";
    private static final int REPLICAS = 3;
    private static final Duration STAGE_TIME = Duration.ofSeconds(3);

    private final LocalRunner local;
    private final ProcessCluster cluster;
    private final Waiter waiter;
    private final VolumeOperations volumes;
    private final PrintWriter out;
    private final long sizeBytes;
    private final BlockStamps ledger;
    private final CheckedLoad load;

    public FaultDrill(LocalRunner local, long sizeBytes, PrintWriter out) {
        this.local = local;
        this.sizeBytes = sizeBytes;
        this.out = out;
        cluster = local.cluster();
        waiter = local.waiter();
        volumes = cluster.volumes(waiter);
        ledger = new BlockStamps(sizeBytes);
        load = new CheckedLoad(ledger);
    }

    /** Returns only if every block was right and no I/O failed. */
    public void run() throws IOException, InterruptedException {
        String targetNode = cluster.nodes().getFirst();
        String victim = cluster.nodes().getLast();
        volumes.create(VOLUME, sizeBytes, REPLICAS);
        try (Initiator initiator = local.connect(VOLUME, targetNode)) {
            volumes.awaitReplicas(VOLUME);
            sweep(initiator)
                    .write("stamping", request -> ledger.stamp(request.data(), request.offset(), request.length()));
            say(
                    "A volume of %s with %d replicas is in use on %s. Every block is stamped, and every read checked.",
                    Sizes.approximate(sizeBytes), REPLICAS, targetNode);
            underLoad(initiator, victim);
            readBack(initiator, targetNode);
        }
        // A target reads from the replica on its own node, so this checks the one that caught up.
        volumes.detach(VOLUME);
        try (Initiator initiator = local.connect(VOLUME, victim)) {
            readBack(initiator, victim);
        }
        say(
                "Nothing was lost: %,d writes acknowledged, %,d blocks checked, %d wrong, and no I/O failed.",
                load.writesAcknowledged(), ledger.blocksChecked(), ledger.wrongBlocks());
    }

    private void underLoad(Initiator initiator, String victim) throws IOException, InterruptedException {
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<?> running = thread.submit(() -> {
                load.runOn(initiator);
                return null;
            });
            try {
                killAndRestart(victim, running);
                load.stop();
                running.get();
            } finally {
                running.cancel(true);
            }
        } catch (ExecutionException e) {
            throw new UserError(
                    "I/O failed under load: " + UserError.describe(e.getCause() == null ? e : e.getCause()), e);
        }
    }

    private void killAndRestart(String victim, Future<?> running)
            throws IOException, InterruptedException, ExecutionException {
        letRun(running);
        say("  With all nodes up, the slowest request took %s.", millis(load.takeSlowest()));

        say("  kill -9 %d (%s)", cluster.pid(victim).orElse(0), victim);
        long writesBefore = load.writesAcknowledged();
        cluster.kill(victim);
        waiter.until(
                "the loss to be noticed",
                () -> Optional.of(status().phase())
                        .filter(phase -> phase != BlockVolumeStatus.Phase.DEGRADED)
                        .map(phase -> "the volume is " + phase));
        awaitWrites();
        letRun(running);
        say(
                "  I/O paused for at most %s. The volume is %s, with %d replicas, and has taken %,d more writes.",
                millis(load.takeSlowest()),
                status().phase(),
                status().inSyncReplicas(),
                load.writesAcknowledged() - writesBefore);

        say("  Starting %s again; its replica catches up while the load goes on.", victim);
        long startNanos = System.nanoTime();
        cluster.start(victim, waiter);
        volumes.awaitReplicas(VOLUME);
        say(
                "  After %.1f s the volume is %s, with %d replicas. Meanwhile the slowest request took %s.",
                (System.nanoTime() - startNanos) / 1e9,
                status().phase(),
                status().inSyncReplicas(),
                millis(load.takeSlowest()));
    }

    /** A pause is known only once it has ended. */
    private void awaitWrites() {
        long before = load.writesAcknowledged();
        waiter.until(
                "writes to go on",
                () -> load.writesAcknowledged() > before ? Optional.empty() : Optional.of("none is acknowledged"));
    }

    private static void letRun(Future<?> running) throws InterruptedException, ExecutionException {
        try {
            running.get(STAGE_TIME.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException _) {
            // Only a failure ends the load early.
        }
    }

    private void readBack(Initiator initiator, String node) throws IOException, InterruptedException {
        sweep(initiator)
                .read("reading back", request -> ledger.check(request.data(), request.offset(), request.length()));
        if (ledger.wrongBlocks() > 0) {
            throw new UserError("WRONG DATA in " + ledger.wrongBlocks() + " of " + ledger.blocksChecked()
                    + " blocks read; the first: " + ledger.firstWrong());
        }
        say("  Read back on %s: all %,d blocks are right.", node, ledger.blocks());
    }

    private SequentialPass sweep(Initiator initiator) {
        return new SequentialPass(initiator, sizeBytes, waiter.progress());
    }

    private BlockVolumeStatus status() {
        return volumes.get(VOLUME).status();
    }

    private static String millis(Duration duration) {
        return Math.ceilDiv(duration.toNanos(), 1_000_000) + " ms";
    }

    @FormatMethod
    private void say(String format, Object... values) {
        waiter.progress().close();
        out.println(String.format(Locale.ROOT, format, values));
        out.flush();
    }
}
