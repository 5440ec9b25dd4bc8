package io.stowage.csi;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.stowage.csi.Capabilities.inMode;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.v1.VolumeCapability;
import io.stowage.csi.v1.VolumeCapability.AccessMode.Mode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccessTest {
    @Test
    void severalNodesShareAFilesystemOverNfs() {
        assertThat(Access.of(inMode(Mode.MULTI_NODE_MULTI_WRITER)))
                .matches(Access::overNfs)
                .matches(access -> !access.readOnly());
        assertThat(Access.of(inMode(Mode.MULTI_NODE_READER_ONLY)))
                .matches(Access::overNfs)
                .matches(Access::readOnly);
        assertRefused(INVALID_ARGUMENT, () -> Access.of(inMode(Mode.MULTI_NODE_SINGLE_WRITER)))
                .contains("use ReadWriteMany or ReadOnlyMany");
    }

    @Test
    void refusesWhatIsIncompleteOrUnknown() {
        assertRefused(INVALID_ARGUMENT, () -> Access.of(VolumeCapability.getDefaultInstance()))
                .contains("block or mount");
        assertRefused(INVALID_ARGUMENT, () -> Access.of(inMode(Mode.UNKNOWN))).contains("access mode");
        assertRefused(INVALID_ARGUMENT, () -> Access.of(mount("btrfs"))).contains("ext4 or xfs", "btrfs");
    }

    @Test
    void splitsOptionsExceptWithinQuotes() {
        Access access = Access.of(mount("XFS", "noatime, discard", "context=\"system_u:object_r:x:s0:c1,c2\"", ""));

        assertThat(access.fsType()).contains(FsType.XFS);
        assertThat(access.mountOptions())
                .containsExactly("noatime", "discard", "context=\"system_u:object_r:x:s0:c1,c2\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bind", "noatime,remount", " move"})
    void refusesOptionsThatAreOperations(String flag) {
        assertRefused(INVALID_ARGUMENT, () -> Access.of(mount("", flag))).contains("mountOptions");
    }

    @Test
    void isReadOnlyByModeOrByOption() {
        assertThat(Access.of(inMode(Mode.SINGLE_NODE_READER_ONLY)).readOnly()).isTrue();
        assertThat(Access.of(mount("", "noatime,ro")).readOnly()).isTrue();
        assertThat(Access.of(mount("", "errors=remount-ro")).readOnly()).isFalse();
    }
}
