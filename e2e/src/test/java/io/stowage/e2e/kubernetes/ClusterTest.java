package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.Workloads.claim;
import static io.stowage.e2e.kubernetes.Workloads.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.csi.v1.BlockMetadata;
import io.stowage.csi.v1.ControllerGrpc;
import io.stowage.csi.v1.CreateSnapshotRequest;
import io.stowage.csi.v1.CreateVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.GetMetadataAllocatedRequest;
import io.stowage.csi.v1.GetMetadataAllocatedResponse;
import io.stowage.csi.v1.GetMetadataDeltaRequest;
import io.stowage.csi.v1.GetMetadataDeltaResponse;
import io.stowage.csi.v1.GroupControllerGrpc;
import io.stowage.csi.v1.Snapshot;
import io.stowage.csi.v1.SnapshotMetadataGrpc;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import io.stowage.protocol.UnixSockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The chart on a real control plane, with three nodes and two operators. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.LIBISCSI)
class ClusterTest extends InstalledCluster {
    ClusterTest() {
        super(3, 2);
    }

    @BeforeAll
    void install() {
        stowage.install("1Gi", "--set", "deleteStuckPodsAfter=15s");
    }

    @AfterEach
    void uncordonNodes() {
        plane.kubectl("uncordon", "node-1", "node-2", "node-3").ok();
    }

    @Test
    void dataOfEachClassFollowsItsPod() {
        for (int replicas = 1; replicas <= 3; replicas++) {
            String name = "moving-" + replicas;
            String node = "node-" + replicas;
            String other = "node-" + (replicas % 3 + 1);
            String volume = user.run(name, "stowage-" + replicas, node);
            assertThat(user.awaitHealthy(volume).status().replicas())
                    .extracting(ReplicaStatus::node)
                    .hasSize(replicas)
                    .doesNotHaveDuplicates()
                    .contains(node);

            Lunload data = stowage.write(volume, node);
            user.move(name, other);

            String url = stowage.url(volume, other);
            assertThat(data.check(url).reads()).isPositive();
            String secret = url.substring(url.indexOf('%') + 1, url.indexOf('@'));
            assertThat(plane.kubectl("get", "volumeattachments,pv,blockvolumes,events", "-o", "yaml")
                            .ok())
                    .contains(volume)
                    .doesNotContain(secret);
        }
    }

    @Test
    @Tag(Tags.SLOW)
    void killingOperatorAndControllerMidwayLeaksNothing() {
        plane.apply(storageClass("at-once", "replicas: \"3\""));
        // Without operators, every CreateVolume is sure to be under way when the controller dies.
        stowage.operators().forEach(HostProcess::stop);
        plane.apply(IntStream.range(0, 8)
                .mapToObj(n -> claim("midway-" + n, "at-once"))
                .collect(Collectors.joining()));
        Wait.on("eight volumes").until(() -> volumes().size() == 8);
        stowage.controller().kill();
        plane.kubectl("delete", "pvc/midway-6", "pvc/midway-7").ok();
        stowage.restartEnded();
        killLeaderOnce("a volume is placed", volume -> !volume.volumeId().isEmpty());

        List<String> bound = IntStream.range(0, 6)
                .mapToObj(n -> user.awaitBound("midway-" + n))
                .toList();
        bound.forEach(user::awaitHealthy);
        Wait.on("the volumes of the deleted claims to go").untilAsserted(() -> {
            assertThat(volumes()).extracting(BlockVolume::name).containsExactlyInAnyOrderElementsOf(bound);
            assertThat(pools()).extracting(pool -> pool.status().replicas()).containsOnly(6);
        });

        // A frozen agent frees nothing, so the deletions are sure to be unfinished.
        HostProcess agent = stowage.agent("node-3");
        agent.signal("STOP");
        try {
            user.deleteAll();
            killLeaderOnce("a volume is being deleted", BlockVolume::isMarkedForDeletion);
            // Spares a second wait for the lease to run out.
            plane.kubectl("delete", "lease/stowage-operator", "-n", ControlPlane.NAMESPACE)
                    .ok();
        } finally {
            agent.signal("CONT");
        }
    }

    @Test
    @Tag(Tags.SLOW)
    void uninstallingAndInstallingAgainKeepsTheData() {
        String volume = user.run("kept", "stowage-3", "node-1");
        Lunload data = stowage.write(volume, "node-1");
        List<String> poolIds =
                pools().stream().map(pool -> pool.status().poolId()).toList();

        stowage.awaitGuards("node-1", "node-2", "node-3");
        stowage.uninstall();
        stowage.awaitGuards();
        assertThat(volumes()).singleElement().matches(kept -> !kept.isMarkedForDeletion());
        install();

        user.move("kept", "node-2");
        assertThat(data.check(stowage.url(volume, "node-2")).reads()).isPositive();
        assertThat(pools()).extracting(pool -> pool.status().poolId()).isEqualTo(poolIds);
    }

    @Test
    void anAppliedVolumeBacksAStaticPersistentVolume() {
        plane.apply("""
                apiVersion: stowage.io/v1alpha1
                kind: BlockVolume
                metadata: {name: by-hand}
                spec: {size: 32Mi, replicas: 2}
                ---
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: static}
                spec:
                  capacity: {storage: 32Mi}
                  accessModes: [ReadWriteOnce]
                  claimRef: {namespace: default, name: static}
                  csi: {driver: csi.stowage.io, volumeHandle: by-hand, fsType: ext4}
                """);
        user.run("static", "", "node-2");
        Lunload data = stowage.write("by-hand", "node-2");
        user.move("static", "node-3");
        assertThat(data.check(stowage.url("by-hand", "node-3")).reads()).isPositive();

        user.deleteAll();
        // The real attacher would hold the PersistentVolume until then, by a finalizer.
        Wait.on("the detach")
                .until(() -> plane.client()
                        .storage()
                        .v1()
                        .volumeAttachments()
                        .list()
                        .getItems()
                        .isEmpty());
        plane.kubectl("delete", "pv/static").ok();
        assertThat(volumes()).singleElement().matches(kept -> !kept.isMarkedForDeletion());
        plane.kubectl("delete", "blockvolume/by-hand").ok();
    }

    @Test
    void aClaimThatCannotBeServedSaysWhy() {
        plane.apply(claimOfOwnClass("misspelt", "replcas: '2'")
                + claimOfOwnClass("zero", "replicas: '0'")
                + claimOfOwnClass("word", "replicas: three")
                + claimOfOwnClass("too-many", "replicas: '4'")
                + claimOfOwnClass("shared", "replicas: '1', csi.storage.k8s.io/fstype: xfs")
                        .replace("ReadWriteOnce", "ReadWriteMany"));

        user.awaitEvent("misspelt", "'replcas' is unknown");
        user.awaitEvent("zero", "replicas must be a number from 1 to 5, not '0'");
        user.awaitEvent("word", "replicas must be a number from 1 to 5, not 'three'");
        user.awaitEvent("too-many", "4 needed, 3 found");
        user.awaitEvent("shared", "ReadOnlyMany must be ext4");
        assertThat(plane.client().persistentVolumes().list().getItems()).isEmpty();
        assertThat(volumes()).isEmpty();
    }

    @Test
    void theClassesOfOtherDriversCarryOver() {
        plane.apply(claimOfOwnClass("mayastor", "repl: '2', protocol: iscsi")
                + claimOfOwnClass("cstor", "replicaCount: '2', Protocol: iSCSI, cas-type: cstor")
                + claimOfOwnClass(
                        "longhorn", "NUMBEROFREPLICAS: '2', fsType: Ext4, staleReplicaTimeout: '30', fromBackup: ''"));

        assertThat(List.of("mayastor", "cstor", "longhorn"))
                .map(claim -> user.awaitHealthy(user.awaitBound(claim)))
                .allSatisfy(volume -> assertThat(volume.status().replicas()).hasSize(2));
        user.awaitEvent("longhorn", "change nothing in Stowage: fromBackup, staleReplicaTimeout");
    }

    @Test
    void podsAreScheduledOnlyWhereTheyCanMountAndWhileThereIsRoom() {
        stowage.kubelets().addWithoutPlugin("bare");
        try {
            user.run("roaming", "stowage-1", "node-1");
            plane.kubectl("delete", "pod", "roaming").ok();
            plane.apply(pod("roaming", "bare")
                    + claim("huge", "stowage-3").replace("32Mi", "2Gi")
                    + pod("huge", "node-1")
                    + lateClass("selective", "replicas: '1', poolSelector: kubernetes.io/hostname=node-2")
                    + claim("selective", "selective")
                    + pod("selective", "node-1")
                    + lateClass("foreign", "encryptionKMSID: vault")
                    + claim("foreign", "foreign")
                    + pod("foreign", "node-1"));

            user.awaitEvent("roaming", "PersistentVolume's node affinity");
            user.awaitEvent("huge", "did not have enough free storage");
            user.awaitEvent("foreign", "asks for keys from a KMS");
            assertThat(user.awaitHealthy(user.awaitBound("selective")).status().replicas())
                    .extracting(ReplicaStatus::node)
                    .containsExactly("node-2");
        } finally {
            stowage.kubelets().remove("bare");
        }
    }

    @Test
    void theTopologyCanBeTurnedOff() {
        assertThat(plane.helm("upgrade", "stowage", ControlPlane.CHART, "--reuse-values", "--dry-run=server")
                        .args("--set", "topology=false")
                        .ok())
                .contains("storageCapacity: false", "--feature-gates=Topology=false")
                .doesNotContain("--enable-capacity");
    }

    @Test
    void aSnapshotHasTheSizeThatItsClaimAskedFor() {
        plane.apply(claimOfOwnClass("decimal", "replicas: '1'").replace("32Mi", "100M"));
        String volume = user.awaitBound("decimal");
        ManagedChannel channel = UnixSockets.connect(dir.resolve("csi.sock"));
        try {
            Snapshot snapshot = ControllerGrpc.newBlockingStub(channel)
                    .createSnapshot(CreateSnapshotRequest.newBuilder()
                            .setName("decimal")
                            .setSourceVolumeId(volume)
                            .putParameters("type", "snap")
                            .build())
                    .getSnapshot();

            assertThat(snapshot.getSizeBytes()).isEqualTo(100_000_000);
        } finally {
            channel.shutdownNow();
            plane.kubectl("delete", "blocksnapshots", "--all").ok();
        }
    }

    @Test
    void theControllerTakesGroupsAndListsTheirRanges() {
        String volume = user.run("ranges", "stowage-2", "node-1");
        ManagedChannel channel = UnixSockets.connect(dir.resolve("csi.sock"));
        try {
            List<String> ids = new ArrayList<>();
            for (String offset : List.of("8k", "1M")) {
                Exec.of("qemu-io", "-f", "raw", "-c", "write " + offset + " 4k", stowage.url(volume, "node-1"))
                        .ok();
                var request = CreateVolumeGroupSnapshotRequest.newBuilder()
                        .setName("ranges-" + ids.size())
                        .addSourceVolumeIds(volume);
                ids.add(GroupControllerGrpc.newBlockingStub(channel)
                        .createVolumeGroupSnapshot(request.build())
                        .getGroupSnapshot()
                        .getSnapshots(0)
                        .getSnapshotId());
            }
            var metadata = SnapshotMetadataGrpc.newBlockingStub(channel);
            var allocated = GetMetadataAllocatedRequest.newBuilder().setSnapshotId(ids.getLast());
            var delta = GetMetadataDeltaRequest.newBuilder()
                    .setBaseSnapshotId(ids.getFirst())
                    .setTargetSnapshotId(ids.getLast());

            assertThat(metadata.getMetadataAllocated(allocated.build()))
                    .toIterable()
                    .flatMap(GetMetadataAllocatedResponse::getBlockMetadataList)
                    .map(BlockMetadata::getByteOffset)
                    .containsExactly(8L << 10, 1L << 20);
            assertThat(metadata.getMetadataDelta(delta.build()))
                    .toIterable()
                    .flatMap(GetMetadataDeltaResponse::getBlockMetadataList)
                    .map(BlockMetadata::getByteOffset)
                    .containsExactly(1L << 20);
        } finally {
            channel.shutdownNow();
            plane.kubectl("delete", "blocksnapshots", "--all").ok();
        }
    }

    @Test
    void aNewPodOnTheSameNodeGetsAFailedAttachmentReplaced() throws IOException {
        String volume = user.run("cut", "stowage-1", "node-2");
        plane.kubectl("patch", "pod/cut", "--subresource=status", "--type=merge", "-p", "status: {phase: Running}")
                .ok();
        Lunload data = stowage.lunload(volume);
        String oldUrl = stowage.url(volume, "node-2");
        try (Lunload.Load load = data.verify(oldUrl, "--fua")) {
            load.awaitWrites();
            stowage.agent("node-2").kill();
            load.abandon();
        }
        // Without its scratch files, the agent takes the kill for a power cut.
        try (Stream<Path> files = Files.list(dir.resolve("node-2/scratch"))) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        stowage.restartEnded();
        Wait.on("the attachment to fail")
                .until(() -> volumes().getFirst().attachmentFailure().isPresent());

        plane.apply(pod("cut", "node-2").replace("{name: cut}", "{name: successor}"));

        Wait.on("a new attachment").until(() -> volumes().getFirst().servingOn("node-2"));
        String newUrl = stowage.url(volume, "node-2");
        assertThat(newUrl).as("the old session's secret is void").isNotEqualTo(oldUrl);
        assertThat(data.check(newUrl).reads()).isPositive();
        user.awaitEvent(volume, "until they are deleted: cut");
    }

    @Test
    void thePodOfADeadNodeRunsElsewhereWithinAMinute() {
        plane.apply(claim("database", "stowage-3") + """
                ---
                apiVersion: apps/v1
                kind: StatefulSet
                metadata: {name: database}
                spec:
                  selector: {matchLabels: {app: database}}
                  template:
                    metadata: {labels: {app: database}}
                    spec:
                      affinity:
                        nodeAffinity:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            nodeSelectorTerms: [{matchExpressions: [{key: database, operator: Exists}]}]
                      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
                      volumes: [{name: data, persistentVolumeClaim: {claimName: database}}]
                """);
        plane.kubectl("label", "node", "node-3", "database=yes").ok();
        String volume = user.awaitBound("database");
        user.awaitAttached(volume, "node-3");
        plane.kubectl("label", "node", "node-1", "database=yes").ok();
        String unmanaged = user.run("unmanaged", "stowage-3", "node-3");
        Lunload data = stowage.write(volume, "node-3");
        stowage.kubelets().reportInUse("node-3", volume);
        plane.apply(claimOfOwnClass("left-behind", "replicas: '3'"));
        String leftBehind = user.awaitBound("left-behind");

        stowage.agent("node-3").kill();
        // As Kubernetes leaves one if it checks its attachments just before a pod is removed.
        plane.apply("""
                apiVersion: storage.k8s.io/v1
                kind: VolumeAttachment
                metadata: {name: left-behind}
                spec: {attacher: csi.stowage.io, nodeName: node-3, source: {persistentVolumeName: %s}}
                """.formatted(leftBehind));
        stowage.kubelets().setReady("node-3", false);
        try {
            Wait.on("the volume on another node")
                    .atMost(Duration.ofSeconds(60))
                    .until(() -> user.attachedNodes(volume), List.of("node-1")::equals);
            assertThat(data.check(stowage.url(volume, "node-1")).reads()).isPositive();
            user.awaitEvent("database-0", "has lost its volumes");
            Wait.on("the attachment without a pod to go")
                    .until(() -> !plane.kubectl("get", "volumeattachments").ok().contains("left-behind")
                            && plane.store()
                                    .volumes()
                                    .get(leftBehind)
                                    .orElseThrow()
                                    .detached());
            assertThat(user.attachedNodes(unmanaged))
                    .as("nothing would replace a pod without a controller")
                    .containsExactly("node-3");
        } finally {
            stowage.kubelets().setReady("node-3", true);
        }
    }

    @Test
    void volumesAndOperatorsOutliveAnOutageOfTheApiServer() throws IOException, InterruptedException {
        String volume = user.run("steady", "stowage-3", "node-1");
        HostProcess leader = stowage.leader();
        int logged = leader.log().length();
        try (Lunload.Load load = stowage.lunload(volume).verify(stowage.url(volume, "node-1"), "--depth", 1)) {
            plane.signalApiServer("STOP");
            try {
                Wait.on("the lease to lapse").until(() -> leader.log().indexOf("no longer leading", logged) >= 0);
                load.awaitWrites();
                assertThat(stowage.liveness("node-1")).isEqualTo(200);
            } finally {
                plane.signalApiServer("CONT");
            }
            assertThat(load.finish().reconnects()).isZero();
        }
        assertThat(stowage.operators()).allMatch(HostProcess::alive);
    }

    @Test
    void theCommandWorksAndAPoolOutlastsItsReplicas() {
        plane.stowage("volume", "create", "typed", "--size", "16Mi", "--replicas", 3)
                .ok();
        assertThat(plane.stowage("volume", "list").ok()).contains("typed");
        assertThat(plane.stowage("pool", "list").ok()).contains("node-1.node-1", "node-3.node-3");
        assertThat(plane.stowage("status").ok()).containsIgnoringCase("healthy");
        assertThat(plane.stowage("volume", "create", "huge", "--size", "1Ti", "--replicas", 1)
                        .run()
                        .refusal())
                .contains("huge");

        plane.kubectl("delete", "storagepool/node-2.node-2", "--wait=false").ok();
        plane.stowage("volume", "scrub", "typed").ok();
        assertThat(pools()).hasSize(3);

        plane.stowage("volume", "delete", "typed").ok();
        Wait.on("the empty pool to go").until(() -> pools().size() == 2);
        // The rule brings it back at the next change of the node's labels.
        plane.kubectl("label", "node", "node-2", "touched=yes").ok();
        stowage.awaitPools();
    }

    @Test
    void aStaleReplicaIsSalvagedOnceTheLastGoodPoolIsForgotten() {
        String volume = user.run("salvaged", "stowage-3", "node-1");
        user.awaitHealthy(volume);
        Lunload data = stowage.write(volume, "node-1");
        stowage.agent("node-2").kill();
        stowage.agent("node-3").kill();
        Wait.on("the drops")
                .until(() -> volumes().getFirst().status().members().stream()
                                .filter(Member::inSync)
                                .count()
                        == 1);
        plane.kubectl("delete", "pod", "salvaged").ok();
        Wait.on("the detach")
                .until(() -> volumes().getFirst().status().attachment().isEmpty());
        stowage.agent("node-1").kill();
        StoragePool lost = pools().getFirst();
        try {
            Wait.on("the dead agent's pool to be offline")
                    .until(() -> !pools().getFirst().ready());
            plane.stowage("pool", "forget", lost.name(), "--yes").ok();
            stowage.restartEnded();
            Wait.on("the stale pools")
                    .until(() -> pools().get(1).ready() && pools().get(2).ready());

            Exec.Result salvage = plane.stowage("volume", "salvage", volume, "--from", "node-2", "--yes")
                    .run();
            assertThat(salvage.ok()).contains("salvaged");
            assertThat(salvage.err()).contains("may be lost");

            plane.apply(pod("salvaged", "node-3"));
            user.awaitAttached(volume, "node-3");
            assertThat(data.check(stowage.url(volume, "node-3")).reads()).isPositive();
        } finally {
            plane.store()
                    .pools()
                    .edit(lost.name(), live -> live.withSpec(live.getSpec().withForget(false)));
        }
    }

    @Test
    void aVolumeThatTheApiServerLostIsRecoveredFromThePools() {
        String volume = user.run("recovered", "stowage-3", "node-1");
        Lunload data = stowage.write(volume, "node-1");
        plane.kubectl("delete", "pod", "recovered").ok();
        Wait.on("the detach")
                .until(() -> volumes().getFirst().status().attachment().isEmpty());
        stowage.operators().forEach(HostProcess::stop);
        plane.kubectl("patch", "blockvolume", volume, "--type=merge", "-p", "{\"metadata\":{\"finalizers\":null}}")
                .ok();
        plane.kubectl("delete", "blockvolume", volume).ok();
        stowage.restartEnded();
        Wait.on("the pools to report its replicas")
                .until(() -> pools().stream().allMatch(pool -> pool.status().unknownReplicaCount() == 1));

        assertThat(plane.stowage("recover").ok()).contains(volume, "restored");

        user.awaitHealthy(volume);
        plane.apply(pod("recovered", "node-2"));
        user.awaitAttached(volume, "node-2");
        assertThat(data.check(stowage.url(volume, "node-2")).reads()).isPositive();
    }

    @Test
    void aDrainEndsWhileOtherCopiesRemainAndWaitsAtTheLast() {
        String volume = user.run("drained", "stowage-3", "node-3");
        user.awaitHealthy(volume);
        Lunload data = stowage.write(volume, "node-3");
        stowage.awaitGuards("node-1", "node-2", "node-3");

        drain("node-1").ok();
        stowage.agent("node-2").kill();
        Wait.on("the dead agent's pool to be offline")
                .until(() -> !pools().get(1).ready());

        try (Exec.Running last = drain("node-3").args("--force").start()) {
            user.awaitEvent("node-3", "node-3 has the last good copy of " + volume);
            Wait.on("the eviction to be refused").until(() -> last.output().contains("disruption budget"));
            Wait.on("the metric")
                    .untilAsserted(() -> assertThat(stowage.metrics())
                            .containsOnlyOnce("stowage_node_drain_held{node=\"node-3\"} 1.0"));
            Wait.on("the reason in the pool")
                    .until(() -> !pools().getLast().status().drainHold().isEmpty());
            assertThat(plane.stowage("status").run().out())
                    .contains("on node-1 is on a node that may be drained already", "on node-2 is offline");
            assertThat(last.process().isAlive()).isTrue();

            plane.kubectl("uncordon", "node-1").ok();
            assertThat(last.await().ok()).contains("node/node-3 drained");
        }
        stowage.awaitGuards("node-1", "node-2");
        Wait.on("the reason to go")
                .until(() -> pools().getLast().status().drainHold().isEmpty());
        plane.apply(pod("drained", "node-1"));
        user.awaitAttached(volume, "node-1");
        assertThat(data.check(stowage.url(volume, "node-1")).reads()).isPositive();
    }

    @Test
    void ofTwoDrainsAtOnceTheSecondWaitsForItsPoolToBeEvacuated() {
        plane.apply(claimOfOwnClass("pair", "replicas: '2'"));
        String volume = user.awaitBound("pair");
        List<String> nodes = user.awaitHealthy(volume).status().replicas().stream()
                .map(ReplicaStatus::node)
                .toList();
        stowage.awaitGuards(nodes.get(0), nodes.get(1));

        try (Exec.Running one = drain(nodes.get(0)).start();
                Exec.Running other = drain(nodes.get(1)).start()) {
            StoragePool held = Wait.on("a held drain")
                    .until(
                            () -> pools().stream()
                                    .filter(pool -> !pool.status().drainHold().isEmpty())
                                    .toList(),
                            found -> !found.isEmpty())
                    .getFirst();
            boolean firstIsHeld = held.getSpec().node().equals(nodes.get(0));
            Exec.Running waiting = firstIsHeld ? one : other;
            (firstIsHeld ? other : one).await().ok();
            assertThat(waiting.process().isAlive()).isTrue();

            try {
                setEphemeral(held, true);
                waiting.await().ok();
                user.awaitEvent(held.getSpec().node(), "does not hold the drain");
            } finally {
                setEphemeral(held, false);
            }
        }
        assertThat(volumes().getFirst().status().members())
                .anyMatch(member -> member.inSync() && !nodes.contains(member.node()));
    }

    private Exec drain(String node) {
        return plane.kubectl("drain", node, "--ignore-daemonsets", "--delete-emptydir-data")
                .timeout(Duration.ofMinutes(3));
    }

    private void setEphemeral(StoragePool pool, boolean ephemeral) {
        plane.store()
                .pools()
                .edit(pool.name(), live -> live.withSpec(live.getSpec().withEphemeral(ephemeral)));
    }

    private void killLeaderOnce(String what, Predicate<BlockVolume> reached) {
        Wait.on(what)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> volumes().stream().anyMatch(reached));
        stowage.leader().kill();
        stowage.restartEnded();
    }

    private static String claimOfOwnClass(String name, String parameters) {
        return storageClass(name, parameters) + claim(name, name);
    }

    private static String lateClass(String name, String parameters) {
        return storageClass(name, parameters) + "volumeBindingMode: WaitForFirstConsumer\n";
    }

    private static String storageClass(String name, String parameter) {
        return """
                ---
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: %s}
                provisioner: csi.stowage.io
                parameters: {%s}
                """.formatted(name, parameter);
    }

    private List<BlockVolume> volumes() {
        return plane.store().volumes().list();
    }

    private List<StoragePool> pools() {
        return plane.store().pools().list();
    }
}
