package io.stowage.csi.controller;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.RAW;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.csi.PublishContext;
import io.stowage.resources.kubernetes.KubernetesApi;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AttachingTest extends ControllerFixture {
    @BeforeEach
    void createVolume() {
        create(request("v", GI));
    }

    @Test
    void aVolumeHasOneNodeAtATime() {
        assertThat(attach("v", "n1", mount(""))).isEqualTo(new PublishContext("uuid", false, false).toMap());

        assertRefused(FAILED_PRECONDITION, () -> attach("v", "n2", mount(""))).contains("attached to n1");
        detach("v", "n2");
        assertThat(cluster.spec("v").attachment().node()).isEqualTo("n1");
    }

    @Test
    void needsTheVolumeAndTheNode() {
        assertRefused(NOT_FOUND, () -> attach("other", "n1", RAW)).contains("BlockVolume");
        assertRefused(NOT_FOUND, () -> attach("v", "elsewhere", RAW)).contains("no node");
    }

    @Test
    void rawUseForbidsMkfsForGood() {
        attach("v", "n1", RAW);
        detach("v", "n1");

        assertThat(PublishContext.parse(attach("v", "n2", mount(""))).formatted())
                .isTrue();
    }

    @Test
    void detachesFromANodeThatIsGoneAndNeverServed() {
        cluster.setSpec(cluster.volumes.get("v"), cluster.spec("v").withAttachment(AttachmentRequest.to("gone")));

        detach("v", "gone");

        assertThat(cluster.volumes.get("v").detached()).isTrue();
    }

    @Test
    void isNotDetachedUntilTheRecordSaysSo() {
        attach("v", "n1", RAW);
        cluster.planner = _ -> Optional.empty();

        assertRefused(UNAVAILABLE, () -> detach("v", "n1")).contains("not detached yet");
        assertRefused(UNAVAILABLE, () -> detach("v", "n1"));
        assertRefused(UNAVAILABLE, () -> attach("v", "n1", RAW)).contains("not attached to n1 yet");
    }

    @Test
    void aPatchHasOnlyWhatChanged() {
        BlockVolumeSpec before =
                cluster.spec("v").withAttachment(AttachmentRequest.to("n1")).withIopsLimit(5);
        BlockVolumeSpec after = cluster.spec("v").withReplicas(2);

        assertThat(KubernetesApi.changedFields(before, after))
                .hasToString("{\"replicas\":2,\"attachment\":null,\"iopsLimit\":null}");
    }
}
