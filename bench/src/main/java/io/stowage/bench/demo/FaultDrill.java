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
    private final BlockStamps stamps;
    private final CheckedLoad load;

    public FaultDrill(LocalRunner local, long sizeBytes, PrintWriter out) {
        this.local = local;
        this.sizeBytes = sizeBytes;
        this.out = out;
        cluster = local.cluster();
        waiter = local.waiter();
        volumes = cluster.volumes(waiter);
        stamps = new BlockStamps(sizeBytes);
        load = new CheckedLoad(stamps);
    }

    /** Returns only if every block was right and no I/O failed. */
    public void run() throws IOException, InterruptedException {
        String targetNode = cluster.nodes().getFirst();
        String killedNode = cluster.nodes().getLast();
        volumes.create(VOLUME, sizeBytes, REPLICAS);
        try (Initiator initiator = local.connect(VOLUME, targetNode)) {
            volumes.awaitReplicas(VOLUME);
            pass(initiator)
                    .write("stamping", request -> stamps.stamp(request.data(), request.offset(), request.length()));
            say(
                    "A volume of %s with %d replicas is in use on %s. Every block is stamped, and every read checked.",
                    Sizes.approximate(sizeBytes), REPLICAS, targetNode);
            underLoad(initiator, killedNode);
            readBack(initiator, targetNode);
        }
        // A target reads from the replica on its own node, so attaching on the restarted node checks the replica that
        // caught up.
        volumes.detach(VOLUME);
        try (Initiator initiator = local.connect(VOLUME, killedNode)) {
            readBack(initiator, killedNode);
        }
        say(
                "Nothing was lost: %,d writes acknowledged, %,d blocks checked, %d wrong, and no I/O failed.",
                load.writesAcknowledged(), stamps.blocksChecked(), stamps.wrongBlocks());
    }

    private void underLoad(Initiator initiator, String killedNode) throws IOException, InterruptedException {
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<?> running = thread.submit(() -> {
                load.runOn(initiator);
                return null;
            });
            try {
                killAndRestart(killedNode, running);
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

    private void killAndRestart(String killedNode, Future<?> running)
            throws IOException, InterruptedException, ExecutionException {
        letRun(running);
        say("  With all nodes up, the slowest request took %s.", millis(load.takeSlowest()));

        say("  kill -9 %d (%s)", cluster.pid(killedNode).orElse(0), killedNode);
        long writesBefore = load.writesAcknowledged();
        cluster.kill(killedNode);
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

        say("  Starting %s again; its replica catches up while the load goes on.", killedNode);
        long startNanos = System.nanoTime();
        cluster.start(killedNode, waiter);
        volumes.awaitReplicas(VOLUME);
        say(
                "  After %.1f s the volume is %s, with %d replicas. Meanwhile the slowest request took %s.",
                (System.nanoTime() - startNanos) / 1e9,
                status().phase(),
                status().inSyncReplicas(),
                millis(load.takeSlowest()));
    }

    /** Waits for one more write, because a request's latency is known only once it is answered. */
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
        pass(initiator)
                .read("reading back", request -> stamps.check(request.data(), request.offset(), request.length()));
        if (stamps.wrongBlocks() > 0) {
            throw new UserError("WRONG DATA in " + stamps.wrongBlocks() + " of " + stamps.blocksChecked()
                    + " blocks read; the first: " + stamps.firstWrong());
        }
        say("  Read back on %s: all %,d blocks are right.", node, stamps.blocks());
    }

    private SequentialPass pass(Initiator initiator) {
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
