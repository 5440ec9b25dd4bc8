package io.stowage.csi.node;

import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.stowage.csi.Endpoints;
import io.stowage.csi.PublishContext;
import io.stowage.csi.node.host.DiskHolders;
import io.stowage.csi.node.host.Host;
import io.stowage.csi.node.host.Initiator;
import io.stowage.csi.node.host.Iscsid;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import io.stowage.csi.node.nfs.NfsMounts;
import io.stowage.csi.v1.NodeExpandVolumeRequest;
import io.stowage.csi.v1.NodeGrpc;
import io.stowage.csi.v1.NodeStageVolumeRequest;
import io.stowage.csi.v1.NodeUnpublishVolumeRequest;
import io.stowage.protocol.UnixSockets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that must end before any program runs. */
class NodeRequestsTest {
    private static final Endpoints ENDPOINTS = new Endpoints();

    @TempDir
    static Path dir;

    private static AgentClient agent;
    private static ManagedChannel channel;
    private static NodeGrpc.NodeBlockingStub node;

    @BeforeAll
    static void serve() throws IOException {
        Programs programs = new Programs() {
            @Override
            public Result run(Command command) {
                throw new IllegalStateException("ran " + command);
            }
        };
        Host host = new Host(programs, dir);
        agent = new AgentClient(dir.resolve("agent.sock"));
        var initiator = new Initiator(programs, new Iscsid(host, dir, dir, "n"), dir);
        var mounts = new Mounts(programs);
        var holders = new DiskHolders(host);
        var encrypted = new EncryptedVolumes(programs, _ -> true);
        var expansion = new Expansion(programs, mounts, encrypted);
        var locks = new VolumeLocks();
        var freezer = new Freezer(programs, mounts, locks, dir.resolve("frozen"));
        ENDPOINTS.serve(
                dir.resolve("csi.sock"),
                new NodeService(
                        "n",
                        new Staging(programs, host, agent, initiator, mounts, holders, expansion, encrypted, freezer),
                        new Unstaging(programs, agent, initiator, mounts, holders, encrypted, Duration.ZERO),
                        new Publishing(programs, mounts, dir.resolve("scratch")),
                        expansion,
                        new Trimmer(programs, mounts, locks, dir.resolve("no-trim")),
                        freezer,
                        locks,
                        new NfsMounts(programs, mounts, new MarkerFiles(dir.resolve("nfs-clients")), Duration.ZERO),
                        new MarkerFiles(dir.resolve("nfs-servers"))));
        channel = UnixSockets.connect(dir.resolve("csi.sock"));
        node = NodeGrpc.newBlockingStub(channel);
    }

    @AfterAll
    static void stop() {
        channel.shutdownNow();
        agent.close();
        ENDPOINTS.close();
    }

    private static void stage(String volume, String path) {
        node.nodeStageVolume(NodeStageVolumeRequest.newBuilder()
                .setVolumeId(volume)
                .setStagingTargetPath(path)
                .setVolumeCapability(mount(""))
                .putAllPublishContext(new PublishContext("uuid", false, false).toMap())
                .build());
    }

    @ParameterizedTest
    @ValueSource(strings = {"../up", "--help", "a b", "a\nb", "UPPER"})
    void aVolumeIdMustBeAName(String id) {
        assertRefused(NOT_FOUND, () -> stage(id, dir + "/staging")).contains("not the name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "relative", "/", "/a/..", "/a\nb"})
    void aPathMustBeAbsoluteAndPlain(String path) {
        assertRefused(INVALID_ARGUMENT, () -> stage("v", path)).contains("staging_target_path");
    }

    @Test
    void stagingWithoutTheAgentSaysWhereToLook() {
        assertRefused(UNAVAILABLE, () -> stage("v", dir + "/staging")).contains("agent.sock", "agent's pod");
    }

    @Test
    void whatIsNotMountedCannotGrow() {
        var request = NodeExpandVolumeRequest.newBuilder().setVolumeId("v").setVolumePath(dir.toString());

        assertRefused(NOT_FOUND, () -> node.nodeExpandVolume(request.build())).contains("not mounted");
    }

    @Test
    void unpublishingRepeatsAndNeverDeletesFiles() throws IOException {
        Path target = Files.createDirectory(dir.resolve("target"));
        Path file = Files.writeString(target.resolve("file"), "data");
        var request = NodeUnpublishVolumeRequest.newBuilder()
                .setVolumeId("v")
                .setTargetPath(target.toString())
                .build();

        assertRefused(INTERNAL, () -> node.nodeUnpublishVolume(request)).contains("NotEmpty");
        Files.delete(file);
        node.nodeUnpublishVolume(request);
        node.nodeUnpublishVolume(request);

        assertThat(target).doesNotExist();
    }
}
