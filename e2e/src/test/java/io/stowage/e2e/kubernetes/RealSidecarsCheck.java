package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.Workloads.claim;
import static io.stowage.e2e.kubernetes.Workloads.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.SnapshotGroup;
import io.stowage.crds.VolumeSource;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Lunload;
import io.stowage.e2e.fixture.Tags;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The upstream snapshotter and resizer under the chart's rights and arguments, for when their versions change. The
 * folder of {@code -Dsidecars=DIR} must also hold snapshot-controller, and in crds/ the definitions of VolumeSnapshots and VolumeGroupSnapshots. */
@Tag(Tags.KUBERNETES)
@Tag(Tags.SOAK)
class RealSidecarsCheck {
    private static final Path SIDECARS = Path.of(Installation.SIDECARS_DIR);

    @TempDir
    static Path dir;

    private static ControlPlane plane;
    private static Installation stowage;
    private static Workloads user;
    private static Exec.Running snapshotController;

    @BeforeAll
    static void start() {
        assertThat(Installation.SIDECARS_DIR).as("-Dsidecars=DIR").isNotEmpty();
        plane = new ControlPlane(dir.resolve("plane"));
        plane.kubectl("apply", "-f", SIDECARS.resolve("crds")).ok();
        plane.awaitDefinitions();
        snapshotController = Exec.of(
                        SIDECARS.resolve("snapshot-controller"),
                        "--kubeconfig",
                        plane.kubeconfig(),
                        "--feature-gates=CSIVolumeGroupSnapshot=true")
                .start();
        stowage = new Installation(plane, dir, 3, 1);
        user = new Workloads(plane);
        stowage.install("1Gi", "--set-json", """
                volumeAttributesClasses=[{"name": "modest", "parameters": {"replicas": 3, "iopsLimit": 2000}},
                                         {"name": "misspelt", "parameters": {"iopsLimt": 1}}]""");
    }

    @AfterEach
    void nothingIsLeft() {
        plane.kubectl("delete", "volumesnapshots", "--all").ok();
        user.deleteAll();
        user.awaitNothingLeft();
        assertThat(plane.store().snapshots().list()).isEmpty();
        stowage.assertNothingWasForbidden();
    }

    @AfterAll
    static void stop() {
        try (var _ = plane;
                var _ = stowage;
                var _ = snapshotController) {
            // Closes all, whichever fails.
        }
    }

    @Test
    void aSnapshotOutlivesItsClaimAndRestoresIntoALargerOne() {
        String volume = user.run("source", "stowage-2", "node-1");
        Lunload data = stowage.write(volume, "node-1");
        plane.apply("""
                apiVersion: snapshot.storage.k8s.io/v1
                kind: VolumeSnapshot
                metadata: {name: before}
                spec: {source: {persistentVolumeClaimName: source}}
                """);
        await("volumesnapshot/before", ".status.readyToUse", "true");
        await("volumesnapshot/before", ".status.restoreSize", "32Mi");
        plane.kubectl("delete", "pod/source", "pvc/source").ok();
        Wait.on("the source to go")
                .until(() -> plane.store().volumes().get(volume).isEmpty());

        String source = "{apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: before}";
        BlockVolume restored = copy("restored", source, data);

        assertThat(restored.getSpec().sizeBytes()).isEqualTo(64 << 20);
    }

    @Test
    void aGroupSnapshotTakesTheLabelledClaimsAndGoesWithItsMembers() {
        List<String> volumes =
                List.of(user.run("tables", "stowage-2", "node-1"), user.run("log", "stowage-3", "node-2"));
        Lunload data = stowage.write(volumes.getFirst(), "node-1");
        plane.kubectl("label", "pvc", "tables", "log", "app=db").ok();

        plane.apply("""
        apiVersion: groupsnapshot.storage.k8s.io/v1
        kind: VolumeGroupSnapshot
        metadata: {name: both}
        spec: {source: {selector: {matchLabels: {app: db}}}}
        """);
        await("volumegroupsnapshot/both", ".status.readyToUse", "true");
        Wait.on("a ready VolumeSnapshot of each claim")
                .until(
                        () -> plane.kubectl("get", "volumesnapshots", "-o", "jsonpath={.items[*].status.readyToUse}")
                                .ok(),
                        "true true"::equals);

        List<BlockSnapshot> members = plane.store().snapshots().list();
        assertThat(members)
                .allMatch(member -> member.ready() && member.groupName().startsWith("groupsnapshot-"))
                .map(member -> member.getSpec().volume())
                .containsExactlyInAnyOrderElementsOf(volumes);
        String tables = SnapshotGroup.memberName(members.getFirst().groupName(), volumes.getFirst());
        plane.store()
                .volumes()
                .create(BlockVolume.of(
                        "restored",
                        BlockVolumeSpec.of(32 << 20, 2)
                                .withSource(VolumeSource.ofSnapshot(tables))
                                .withAttachment(AttachmentRequest.to("node-3"))));
        await("blockvolume/restored", ".status.target.state", "Serving");
        assertThat(data.check(stowage.url("restored", "node-3")).reads()).isPositive();
        plane.store()
                .volumes()
                .edit("restored", volume -> volume.withSpec(volume.getSpec().withAttachment(null)));
        plane.store().volumes().delete("restored");

        plane.kubectl("delete", "volumegroupsnapshot/both").ok();
        Wait.on("the members to go")
                .until(() -> plane.store().snapshots().list().isEmpty());
    }

    @Test
    void aClaimIsCloned() {
        Lunload data = stowage.write(user.run("original", "stowage-1", "node-1"), "node-1");

        BlockVolume clone = copy("clone", "{kind: PersistentVolumeClaim, name: original}", data);

        assertThat(clone.status().replicas()).hasSize(3);
    }

    @Test
    void aClaimGrowsInUseUnlessThereIsNoRoom() {
        String volume = user.run("growing", "stowage-3", "node-1");
        Lunload data = stowage.write(volume, "node-1");

        patch("growing", "{resources: {requests: {storage: 1Ti}}}");
        user.awaitEvent("growing", "resize volume");
        assertThat(user.awaitHealthy(volume).status().sizeBytes()).isEqualTo(32 << 20);

        patch("growing", "{resources: {requests: {storage: 64Mi}}}");
        await("pv/" + volume, ".spec.capacity.storage", "64Mi");
        String url = stowage.url(volume, "node-1");
        assertThat(Exec.of("iscsi-readcapacity16", "-s", url).ok()).isEqualTo(Integer.toString(64 << 20));
        assertThat(data.check(url).reads()).isPositive();
    }

    @Test
    void anAttributesClassChangesANewOrALiveVolume() {
        plane.apply(claim("new", "stowage-1") + "  volumeAttributesClassName: modest\n" + pod("new", "node-2"));
        String live = user.run("live", "stowage-1", "node-1");

        patch("live", "{volumeAttributesClassName: misspelt}");
        user.awaitEvent("live", "iopsLimt");
        patch("live", "{volumeAttributesClassName: modest}");
        await("pvc/live", ".status.currentVolumeAttributesClassName", "modest");

        for (String volume : new String[] {live, user.awaitBound("new")}) {
            await("blockvolume/" + volume, ".status.inSyncReplicas", "3");
            await("blockvolume/" + volume, ".spec.iopsLimit", "2000");
        }
    }

    /** Makes a claim of three replicas and twice the size from the source, and checks it on another node. */
    private static BlockVolume copy(String name, String dataSource, Lunload data) {
        plane.apply(claim(name, "stowage-3").replace("32Mi", "64Mi") + "  dataSource: " + dataSource + "\n"
                + pod(name, "node-3"));
        String volume = user.awaitBound(name);
        user.awaitAttached(volume, "node-3");
        assertThat(data.check(stowage.url(volume, "node-3")).reads()).isPositive();
        return user.awaitHealthy(volume);
    }

    private static void patch(String claim, String spec) {
        plane.kubectl("patch", "pvc", claim, "-p", "spec: " + spec).ok();
    }

    private static void await(String object, String path, String value) {
        plane.kubectl("wait", object, "--timeout=3m", "--for=jsonpath={" + path + "}=" + value)
                .ok();
    }
}
