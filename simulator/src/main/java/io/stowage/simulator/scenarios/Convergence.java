package io.stowage.simulator.scenarios;

import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.sim.SimCheck;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.CheckedPool;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Agent;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.OpenPool;
import io.stowage.store.check.Problem;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Checks that the cluster heals once the faults have stopped. */
final class Convergence {
    /** Covers the longest back-off of a slow replica, and then the time to replace it. */
    private static final long HEALING_NANOS_MAX = 15 * 60 * SECOND;

    private static final long STEP_NANOS_MAX = 120 * SECOND;

    private final CheckedCluster cluster;
    private final Admin admin;
    private final Consumers consumers;

    Convergence(CheckedCluster cluster, Admin admin, Consumers consumers) {
        this.cluster = cluster;
        this.admin = admin;
        this.consumers = consumers;
    }

    /** Waits until every volume is Healthy, serves, and has answered all requests. The task runs at each poll. */
    void awaitHealth(Runnable eachPoll) {
        cluster.await(HEALING_NANOS_MAX, () -> {
            eachPoll.run();
            String problem = firstProblem(this::healthProblem);
            return problem.isEmpty() ? snapshotProblem() : problem;
        });
    }

    private String firstProblem(Function<VolumeModel, String> problemOf) {
        return cluster.model.liveVolumes().stream()
                .map(problemOf)
                .filter(problem -> !problem.isEmpty())
                .findFirst()
                .orElse("");
    }

    private String snapshotProblem() {
        return cluster.api.etcd.snapshots().list().stream()
                .filter(snapshot -> snapshot.isMarkedForDeletion()
                        || snapshot.temporary()
                        || !(snapshot.ready() || mayStayUnready(snapshot)))
                .map(snapshot -> snapshot.name() + " is " + snapshot.status())
                .findFirst()
                .orElse("");
    }

    /**
     * A snapshot never gets ready if its volume was deleted first or was at its limit, or if a restore of etcd undid its own deletion. Any fault may fail a group or a freeze. */
    private boolean mayStayUnready(BlockSnapshot snapshot) {
        return (snapshot.status().takenAt().isEmpty()
                        && cluster.model.volumeOf(snapshot).deleted())
                || (snapshot.failed() && snapshot.status().message().contains("snapshotSpaceLimit"))
                || (snapshot.failed()
                        && snapshot.status().takenAt().isEmpty()
                        && (snapshot.getSpec().group() != null
                                || snapshot.getSpec().freeze()))
                || cluster.model.deletedSnapshots.contains(snapshot.name());
    }

    private String healthProblem(VolumeModel volume) {
        BlockVolume resource = cluster.resource(volume);
        BlockVolumeStatus status = resource.status();
        int replicas = resource.getSpec().replicas();
        boolean healthy = status.phase() == BlockVolumeStatus.Phase.HEALTHY
                && status.members().size() == resource.getSpec().membersWanted()
                && volume.members().size() == status.members().size()
                && volume.inSyncNodes() == replicas
                && !resource.moving()
                && status.tombstones().isEmpty()
                && resource.expanded()
                && (resource.getSpec().revert() == null
                        || resource.revertOutcome().isPresent())
                && volume.members().stream()
                        .allMatch(replica ->
                                !replica.mayHaveLostCache() && !replica.earlier() && replica.machine.pool() != null);
        if (!healthy) {
            return "%s is %s (%s) with %s in sync; its target: %s"
                    .formatted(volume.name, status.phase(), status.message(), volume.members(), status.target());
        }
        List<Client> clients = consumers.running(volume);
        boolean served = !clients.isEmpty()
                && clients.size() == resource.getSpec().attachedNodes().size()
                && clients.stream()
                        .allMatch(
                                client -> resource.servingOn(client.machine.name) && client.burst(0) && client.idle());
        return served ? "" : volume.name + " does not answer its consumer; its target: " + status.target();
    }

    /** Checks that consumers read their data, that marks clear, and that all replicas are equal and repaired. */
    void checkData() {
        List<VolumeModel> volumes = cluster.model.liveVolumes();
        // With shards, replicas may differ in what they leave to those, until a scrub.
        volumes.stream().filter(volume -> volume.dataShards() == 0).forEach(this::compareReplicas);
        volumes.forEach(volume -> consumers.running(volume).forEach(Client::readBack));
        awaitHealth(() -> {});
        for (VolumeModel volume : volumes) {
            // A late outage may drop a replica during the scrub, which then misses it. So repeat until none does.
            VolumeRecord before;
            do {
                awaitClean(volume);
                before = volume.record();
                scrub(volume);
            } while (volume.record().targetCommits() != before.targetCommits());
            checkRepaired(volume);
            if (volume.dataShards() > 0) {
                compareReplicas(volume);
                new ParityCheck(cluster, volume).run();
            }
            awaitSnapshotSizes(volume);
        }
    }

    private void awaitSnapshotSizes(VolumeModel volume) {
        SnapshotSpaceCheck check = new SnapshotSpaceCheck(cluster, volume);
        cluster.await(HEALING_NANOS_MAX, () -> {
            String problem = healthProblem(volume);
            return problem.isEmpty() ? check.problem() : problem;
        });
    }

    private void scrub(VolumeModel volume) {
        String request = admin.scrub(volume);
        cluster.await(HEALING_NANOS_MAX, () -> {
            ScrubStatus scrub = cluster.resource(volume).status().scrub();
            return scrub != null && scrub.answered().equals(request) ? "" : volume.name + " is not scrubbed";
        });
    }

    private void awaitClean(VolumeModel volume) {
        cluster.await(HEALING_NANOS_MAX, () -> {
            String problem = healthProblem(volume);
            TargetStatus target = cluster.resource(volume).status().target();
            if (problem.isEmpty()
                    && volume.dataShards() > 0
                    && (target == null
                            || (!Long.valueOf(0).equals(target.unfoldedBytes())
                                    && !target.foldProblem().contains("lost")))) {
                return volume.name + " is not folded; its target: " + target;
            }
            return problem.isEmpty()
                            && volume.members().stream()
                                    .anyMatch(replica ->
                                            CheckedPool.storeOf(replica).marked())
                    ? volume.name + " still has marks"
                    : problem;
        });
    }

    /** Reads every replica's store directly. Returns the replicas' models for the head, and then for each snapshot. */
    private List<List<ReplicaModel>> readAlone(VolumeModel volume) {
        awaitClean(volume);
        List<List<ReplicaModel>> layers = volume.snapshots.layers();
        int[] reading = {0};
        for (List<ReplicaModel> layer : layers) {
            for (ReplicaModel replica : layer) {
                reading[0]++;
                CheckedPool.storeOf(replica).audit(() -> reading[0]--);
            }
        }
        cluster.await(STEP_NANOS_MAX, () -> reading[0] == 0 ? "" : "a replica can't be read");
        return layers;
    }

    private void compareReplicas(VolumeModel volume) {
        for (List<ReplicaModel> layer : readAlone(volume)) {
            for (int block = 0; block < volume.blocksMax(); block++) {
                int[] first = null;
                for (ReplicaModel replica : layer) {
                    int[] content = replica.badBlocks.get(block) ? first : replica.content(block);
                    if (first != null && !Arrays.equals(first, content)) {
                        throw Invariant.CONVERGES.violated("%s differ in block %d", layer, block);
                    }
                    first = content;
                }
            }
        }
    }

    private void checkRepaired(VolumeModel volume) {
        for (List<ReplicaModel> layer : readAlone(volume)) {
            if (layer.stream().anyMatch(replica -> !replica.badBlocks.equals(layer.getFirst().badBlocks))) {
                throw Invariant.CONVERGES.violated(
                        "a scrub has left bad blocks that have a good copy: %s has %s",
                        layer, layer.stream().map(replica -> replica.badBlocks).toList());
            }
        }
    }

    /** The offline check. A copy of metadata that has rotted stays so until something reads it. */
    void checkPools() {
        for (Machine machine : cluster.disks()) {
            if (machine.pool() != null) {
                List<Problem> problems =
                        SimCheck.asIfKilled(machine.disk(), machine.storage.scratch()).problems().stream()
                                .filter(problem -> problem.kind() != Problem.Kind.DAMAGED_COPY)
                                .toList();
                if (!problems.isEmpty()) {
                    throw Invariant.EVERY_BLOCK_IS_FREE_OR_OWNED.violated("the pool of %s has %s", machine, problems);
                }
            }
        }
    }

    /** Checks that deleting all volumes empties the pools, and that stopped agents keep no request or buffer. */
    void checkNothingIsLeft() {
        cluster.model.liveVolumes().forEach(admin::delete);
        cluster.api.etcd.snapshots().list().forEach(admin::delete);
        cluster.await(HEALING_NANOS_MAX, () -> {
            for (BlockVolume volume : cluster.api.etcd.volumes().list()) {
                return volume.name() + " is still there: " + volume.status().message();
            }
            return "";
        });
        cluster.await(
                STEP_NANOS_MAX,
                () -> cluster.disks().stream()
                        .filter(machine -> !isEmpty(machine))
                        .map(machine -> "the pool on " + machine + " still has "
                                + cluster.model.replicasOn(machine).stream()
                                        .filter(replica -> !replica.deleted())
                                        .toList())
                        .findFirst()
                        .orElse(""));
        cluster.machines.forEach(Machine::startNow);
        List<Agent> agents = cluster.machines.stream().map(Machine::agent).toList();
        int[] running = {agents.size()};
        agents.forEach(agent -> agent.stop(() -> running[0]--));
        cluster.await(
                STEP_NANOS_MAX,
                () -> running[0] == 0 || agents.stream().anyMatch(agent -> !agent.process.alive())
                        ? ""
                        : "an agent does not stop");
        cluster.runFor(3 * SECOND);
        for (Agent agent : agents) {
            if (agent.process.alive() && agent.unansweredRequests() > 0) {
                throw Invariant.CONVERGES.violated("%s never answered a request", agent.process.host);
            }
            if (agent.process.alive()) {
                agent.checkMemoryIsFree();
            }
            if (agent.process.alive() && agent.process.unreleasedBuffers() > 0) {
                throw Invariant.NO_LEAKED_BUFFER.violated("on %s", agent.process.host);
            }
        }
    }

    /** A pool that was given up counts as empty, since it keeps the replicas whose deletion it missed. */
    private static boolean isEmpty(Machine machine) {
        OpenPool pool = machine.pool();
        return pool != null && (machine.givenUp() || pool.isEmpty());
    }
}
