package io.stowage.csi.node;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static io.stowage.csi.node.FakeMedium.DATA_OFFSET;
import static io.stowage.csi.node.FakeMedium.SIZE_BYTES;
import static io.stowage.csi.node.FakeMedium.block;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.stowage.csi.Access;
import io.stowage.csi.FsType;
import io.stowage.csi.PublishContext;
import io.stowage.csi.Refusal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FormatterTest {
    private static final PublishContext NEW = new PublishContext("uuid", false, false);

    private FakeMedium medium = new FakeMedium();

    private Superblock ensure(PublishContext context, String fsType, String... options) {
        return new Formatter("v", medium, context).ensureFilesystem(Access.of(mount(fsType, options)));
    }

    @Test
    void formatsANewVolumeOnceAndAsExt4ByDefault() {
        assertThat(ensure(NEW, "").type()).isEqualTo(FsType.EXT4);
        assertThat(ensure(NEW, "").type()).isEqualTo(FsType.EXT4);
        assertThat(medium.mkfsRuns).isOne();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, DATA_OFFSET, SIZE_BYTES - (256 << 10), SIZE_BYTES - 4096})
    void neverFormatsAVolumeWithDataAnywhere(long offset) {
        medium.write(offset, block("data"));

        assertRefused(FAILED_PRECONDITION, () -> ensure(NEW, "")).contains("has been written to");
        assertThat(medium.mkfsRuns).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void neverFormatsAFilesystemThatLostItsSuperblock(FsType type) {
        ensure(NEW, type.toString());
        medium.write(0, block(""));

        assertRefused(FAILED_PRECONDITION, () -> ensure(NEW, type.toString())).contains("repair it");
        assertThat(medium.mkfsRuns).isOne();
    }

    @Test
    void neverReplacesAnotherFilesystem() {
        ensure(NEW, "xfs");

        assertRefused(FAILED_PRECONDITION, () -> ensure(NEW, "ext4")).contains("holds xfs, not ext4");
        assertThat(ensure(NEW, "").type()).isEqualTo(FsType.XFS);
        assertThat(medium.mkfsRuns).isOne();
    }

    @Test
    void leavesAnEmptyVolumeAloneIfItWasRawOrIsReadOnly() {
        assertRefused(FAILED_PRECONDITION, () -> ensure(new PublishContext("uuid", true, false), ""))
                .contains("spec.formatted");
        assertRefused(FAILED_PRECONDITION, () -> ensure(NEW, "", "ro")).contains("read-only");
        assertThat(medium.blocks).isEmpty();
    }

    @Test
    void takesAContextThatSaysNothingAsFormatted() {
        assertThat(PublishContext.parse(Map.of("volumeUuid", "uuid")).formatted())
                .isTrue();
        assertThat(PublishContext.parse(NEW.toMap())).isEqualTo(NEW);
    }

    @ParameterizedTest
    @EnumSource
    void finishesAfterAFailureAtAnyStepAndThenNeverFormatsAgain(FsType type) {
        ensure(NEW, type.toString());
        int steps = medium.steps;
        for (int step = 1; step <= steps; step++) {
            medium = new FakeMedium();
            medium.failingStep = step;
            assertRefused(UNAVAILABLE, () -> ensure(NEW, type.toString()));

            assertThat(ensure(NEW, type.toString()).type()).isEqualTo(type);

            medium.write(0, block(""));
            assertRefused(FAILED_PRECONDITION, () -> ensure(NEW, type.toString()));
        }
    }

    @Test
    void noFailedReadLeadsToMkfs() {
        for (int step = 1; step <= 6; step++) {
            medium = new FakeMedium();
            medium.blocks.put(DATA_OFFSET, block("data"));
            medium.failingStep = step;

            assertThat(catchThrowable(() -> ensure(NEW, ""))).isInstanceOf(Refusal.class);
            assertThat(medium.mkfsRuns).isZero();
        }
    }

    @Test
    void theMarkerOfAnotherVolumeAllowsNothing() {
        medium.failingStep = 7;
        assertRefused(UNAVAILABLE, () -> ensure(NEW, ""));
        assertThat(medium.mkfsRuns).isOne();

        assertRefused(FAILED_PRECONDITION, () -> ensure(new PublishContext("clone", false, false), ""));
        assertThat(medium.mkfsRuns).isOne();
    }
}
