package io.stowage.bench.runner;

import io.stowage.admin.KubernetesApi;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.VolumeOperations;
import io.stowage.admin.Waiter;
import io.stowage.bench.Environment;
import io.stowage.bench.Run;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.LunUrl;
import io.stowage.bench.report.Report;
import io.stowage.bench.workload.Workload;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.Member;
import io.stowage.crds.ParityScheme;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The benchmark on a local cluster: new volumes for each replica count and each parity, one at a time. */
public record LocalRunner(ProcessCluster cluster, Waiter waiter, PrintWriter err) {

    public <F extends Run.Measured> Report run(
            Workload<F> workload, Collection<Integer> replicaCounts, List<ParityScheme> parities)
            throws IOException, InterruptedException {
        NavigableSet<Integer> counts = new TreeSet<>(replicaCounts);
        int nodes = cluster.nodes().size();
        if (counts.last() > nodes) {
            throw new UserError(Run.nameFor(counts.last()) + " need as many nodes, and this cluster has " + nodes
                    + "; give lower --replicas, or add nodes with 'stowage local up --nodes " + counts.last() + "'");
        }
        for (ParityScheme scheme : parities) {
            if (scheme.shards() > nodes) {
                throw new UserError("parity " + scheme + " needs " + scheme.shards() + " nodes, and this cluster has "
                        + nodes + "; add nodes with 'stowage local up --nodes " + scheme.shards() + "'");
            }
        }
        List<Run<F>> runs = new ArrayList<>();
        // Run the volumes with the most nodes first, since they warm up the JIT compiler on each.
        for (ParityScheme scheme : parities.reversed()) {
            var subject = new Run.Subject("parity " + scheme, KubernetesApi.CSI_DRIVER, null);
            runs.addFirst(runOne(
                    workload,
                    subject,
                    BlockVolumeSpec.of(workload.sizeBytes(), 1).withParityScheme(scheme),
                    runs.isEmpty()));
        }
        for (int replicas : counts.descendingSet()) {
            var subject = new Run.Subject(Run.nameFor(replicas), KubernetesApi.CSI_DRIVER, replicas);
            runs.addFirst(runOne(
                    workload, subject, BlockVolumeSpec.of(workload.sizeBytes(), replicas), replicas == counts.last()));
        }
        String setting = "New volumes, %s, on a local cluster whose %d nodes share %d cores and one disk (%s)"
                .formatted(
                        workload.preparation(),
                        nodes,
                        Runtime.getRuntime().availableProcessors(),
                        Files.getFileStore(cluster.dir()).type());
        return workload.report(setting, environment(), runs);
    }

    /** An agent of 0.1.0 announces no version. */
    private Environment environment() {
        List<String> versions = cluster.store().pools().list().stream()
                .flatMap(pool -> Stream.ofNullable(pool.status().agent()))
                .map(agent -> agent.version().isEmpty() ? "0.1.0" : agent.version())
                .toList();
        return Environment.of(versions, cluster.tls(), List.of(Environment.Machine.here()));
    }

    private <F extends Run.Measured> Run<F> runOne(
            Workload<F> workload, Run.Subject subject, BlockVolumeSpec spec, boolean cold) throws InterruptedException {
        var luns = new Workload.LunSource() {
            @Override
            public <T> T use(Workload.LunTask<T> step) throws IOException, InterruptedException {
                return onNewVolume(spec, step);
            }
        };
        try {
            return subject.measured(workload.measure(luns, subject.name(), cold, waiter.progress()));
        } catch (IOException | UserError e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            return subject.failed(UserError.describe(e));
        }
    }

    private <T> T onNewVolume(BlockVolumeSpec spec, Workload.LunTask<T> step) throws IOException, InterruptedException {
        VolumeOperations volumes = cluster.volumes(waiter);
        String name = "bench-" + spec.replicas() + "-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        try {
            // Attach on a node that has a replica, where a pod would run.
            String node = volumes.create(name, spec).status().members().stream()
                    .filter(Member::mirrors)
                    .findFirst()
                    .orElseThrow()
                    .node();
            try (Initiator initiator = connect(name, node)) {
                volumes.awaitReplicas(name);
                var health = new HealthWatch();
                health.observe(volumes.get(name));
                T result = step.on(initiator, servers());
                health.observe(volumes.get(name));
                if (health.problem().isPresent()) {
                    throw new UserError(health.problem().get());
                }
                return result;
            }
        } finally {
            remove(name);
        }
    }

    public Initiator connect(String volume, String node) throws IOException, InterruptedException {
        return Initiator.connect(LunUrl.parse(cluster.attach(volume, node, waiter), Map.of()), waiter.timeout());
    }

    private List<ProcessHandle> servers() {
        return cluster.processes().stream()
                .flatMapToLong(process -> cluster.pid(process).stream())
                .boxed()
                .flatMap(pid -> ProcessHandle.of(pid).stream())
                .toList();
    }

    private void remove(String volume) {
        Interruption.cleanUp(err, "volume " + volume, () -> {
            if (cluster.store().volumes().get(volume).isPresent()) {
                VolumeOperations volumes = cluster.volumes(waiter);
                volumes.detach(volume);
                volumes.delete(volume);
            }
        });
    }
}
