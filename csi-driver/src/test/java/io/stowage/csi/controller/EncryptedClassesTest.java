package io.stowage.csi.controller;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.stowage.crds.Encryption.HEADER_BYTES;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import io.stowage.csi.PublishContext;
import io.stowage.csi.VolumeContext;
import io.stowage.csi.v1.CreateVolumeRequest;
import io.stowage.csi.v1.GetCapacityRequest;
import io.stowage.csi.v1.ListVolumesRequest;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EncryptedClassesTest extends ControllerFixture {
    private static CreateVolumeRequest.Builder encrypted(String name, long sizeBytes) {
        return request(name, sizeBytes).putParameters("encrypted", "true");
    }

    private static CreateVolumeRequest.Builder copying(CreateVolumeRequest.Builder request, String volume) {
        request.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(volume);
        return request;
    }

    @Test
    void theUserGetsTheFullSizeAndNeverSeesTheHeader() {
        cluster.claims.put("ns/data", new Cluster.Claim("claim-uid", ""));
        var request = encrypted("v", GI)
                .putParameters("csi.storage.k8s.io/pvc/namespace", "ns")
                .putParameters("csi.storage.k8s.io/pvc/name", "data");
        request.getCapacityRangeBuilder().setLimitBytes(GI);

        assertThat(create(request).getCapacityBytes()).isEqualTo(GI);
        assertThat(create(request).getVolumeContextMap()).isEqualTo(Map.of("encrypted", "true"));
        assertThat(cluster.spec("v").sizeBytes()).isEqualTo(GI + HEADER_BYTES);
        assertThat(cluster.volumes.get("v").getMetadata().getAnnotations())
                .containsKeys(Encryption.ANNOTATION, AbandonedVolumes.CLAIM);

        assertThat(expand("v", GI + 4096)).isEqualTo(GI + 4096);
        assertThat(expand("v", GI)).isEqualTo(GI + 4096);
        assertThat(cluster.spec("v").sizeBytes()).isEqualTo(GI + 4096 + HEADER_BYTES);
        assertThat(controller
                        .listVolumes(ListVolumesRequest.getDefaultInstance())
                        .getEntries(0)
                        .getVolume()
                        .getCapacityBytes())
                .isEqualTo(GI + 4096);
    }

    @Test
    void theHeaderCountsAgainstTheRoomAndTheLargestSize() {
        var plain = controller.getCapacity(GetCapacityRequest.getDefaultInstance());
        var less = controller.getCapacity(GetCapacityRequest.newBuilder()
                .putParameters("encrypted", "true")
                .build());

        assertThat(less.getAvailableCapacity()).isEqualTo(plain.getAvailableCapacity() - HEADER_BYTES);
        assertThat(less.getMaximumVolumeSize().getValue())
                .isEqualTo(plain.getMaximumVolumeSize().getValue() - HEADER_BYTES);
        assertRefused(OUT_OF_RANGE, () -> create(encrypted("v", Sizes.VOLUME_BYTES_MAX)))
                .contains("header");
    }

    @Test
    void aPlainVolumeNeverPassesForAnEncryptedOne() {
        create(request("v", GI));

        assertRefused(ALREADY_EXISTS, () -> create(encrypted("v", GI)));
        assertRefused(INVALID_ARGUMENT, () -> modify("v", Map.of("encrypted", "true")))
                .contains("'encrypted' is unknown");
        assertRefused(INVALID_ARGUMENT, () -> create(request("w", GI).putParameters("encrypted", "ture")))
                .contains("true or false");
    }

    @Test
    void aCloneIsEncryptedExactlyIfItsSourceIs() {
        create(request("plain", GI));
        create(encrypted("secret", GI));

        assertRefused(INVALID_ARGUMENT, () -> create(copying(encrypted("c", GI), "plain")))
                .contains("the source is not");
        assertRefused(INVALID_ARGUMENT, () -> create(copying(request("c", GI), "secret")))
                .contains("the source is encrypted");
        assertThat(create(copying(encrypted("c", GI), "secret")).getCapacityBytes())
                .isEqualTo(GI);
        assertThat(cluster.spec("c").sizeBytes())
                .isEqualTo(cluster.spec("secret").sizeBytes());
    }

    @Test
    void aRestoreIsEncryptedIfItsSnapshotIs() {
        create(encrypted("v", GI));
        cluster.snapshotStatus = FakeCluster.TAKEN.replace("2147483648", (GI + HEADER_BYTES) + ", 'encrypted': true");
        snapshot("v", "s");
        var restore = request("c", 0);
        restore.getVolumeContentSourceBuilder().getSnapshotBuilder().setSnapshotId("s");

        assertRefused(INVALID_ARGUMENT, () -> create(restore)).contains("the source is encrypted");
        assertThat(create(restore.putParameters("encrypted", "true")).getCapacityBytes())
                .isEqualTo(GI);
    }

    @Test
    void thePublishContextLacksWhatAnOldPluginNeeds() {
        create(encrypted("v", GI));
        Map<String, String> context = attach("v", "n1", mount(""));

        assertThat(context).doesNotContainKey("volumeUuid");
        assertThat(PublishContext.parse(context)).isEqualTo(new PublishContext("uuid", false, true));
        assertThat(new PublishContext("uuid", false, false)
                        .with(new VolumeContext(true, true))
                        .encrypted())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Encrypted | True | true
            secure | true | true
            linstor.csi.linbit.com/encryption | 1 | true
            linstor.csi.linbit.com/layerList | drbd luks storage | true
            encrypted | no | false
            encryptionType | block | false
            """)
    void otherDriversNamesCarryOver(String name, String value, boolean encrypted) {
        create(request("v", GI).putParameters(name, value));

        assertThat(Encryption.of(cluster.volumes.get("v"))).isEqualTo(encrypted);
    }
}
