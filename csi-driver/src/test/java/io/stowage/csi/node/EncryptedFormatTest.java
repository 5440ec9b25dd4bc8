package io.stowage.csi.node;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.stowage.crds.Encryption.HEADER_BYTES;
import static io.stowage.csi.Capabilities.mount;
import static io.stowage.csi.Refusals.assertRefused;
import static io.stowage.csi.node.FakeMedium.SIZE_BYTES;
import static io.stowage.csi.node.FakeMedium.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.csi.Access;
import io.stowage.csi.FsType;
import io.stowage.csi.PublishContext;
import io.stowage.csi.node.luks.LuksHeader;
import io.stowage.csi.node.luks.Passphrase;
import io.stowage.csi.node.luks.Passphrases;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** luksFormat, the mkfs after it and a change of the passphrase, each stopped at every step. */
class EncryptedFormatTest {
    private static final Passphrase OLD = new Passphrase("old");
    private static final Passphrase NEW = new Passphrase("new");
    private static final Passphrases CHANGE = new Passphrases(NEW, List.of(new Passphrase("older"), OLD));

    private Volume volume = new Volume();

    @ParameterizedTest
    @EnumSource
    void finishesAfterAKillAtAnyStepAndThenNeverFormatsAgain(FsType type) {
        volume.stage(OLD, type);
        for (int step = volume.disk.steps; step > 0; step--) {
            volume = new Volume();
            volume.disk.failingStep = step;
            assertRefused(UNAVAILABLE, () -> volume.stage(OLD, type));
            assertThat(volume.stage(OLD, type)).as("after step %d", step).isEqualTo(type);

            volume.disk.blocks.remove(HEADER_BYTES);
            assertRefused(FAILED_PRECONDITION, () -> volume.stage(OLD, type)).contains("no ext4 or xfs");
            volume.disk.blocks.remove(0L);
            assertRefused(FAILED_PRECONDITION, () -> volume.stage(OLD, type)).contains("no LUKS header");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 4096, HEADER_BYTES, SIZE_BYTES - (256 << 10), SIZE_BYTES - 4096})
    void dataAnywhereForbidsAHeader(long offset) {
        volume.disk.write(offset, block("data"));

        assertRefused(FAILED_PRECONDITION, () -> volume.stage(OLD, FsType.EXT4)).contains("has been written to");
        assertThat(volume.disk.blocks).containsOnlyKeys(offset);
    }

    @Test
    void aWrongPassphraseChangesNothingEvenOnAnEmptyVolume() {
        volume.ensureHeader(OLD, "uuid");
        Map<Long, byte[]> before = Map.copyOf(volume.disk.blocks);

        assertRefused(FAILED_PRECONDITION, () -> volume.stage(NEW, FsType.EXT4)).contains("wrong passphrase");
        assertRefused(
                        FAILED_PRECONDITION,
                        () -> new Passphrases(NEW, List.of(new Passphrase("other"))).applyTo("v", volume))
                .contains("wrong passphrase");
        assertThat(volume.disk.blocks).isEqualTo(before);
        assertThat(volume.slots).containsExactly(OLD);
    }

    @Test
    void theMarkerOfAnotherVolumeAllowsNothing() {
        new FormatMarker(volume.disk, "luksFormat", "uuid").write();

        assertRefused(FAILED_PRECONDITION, () -> volume.ensureHeader(OLD, "clone"))
                .contains("no LUKS header");
    }

    @Test
    void aChangeSurvivesAKillAtAnyStep() {
        volume.slots.add(OLD);
        assertThat(CHANGE.applyTo("v", volume)).isTrue();
        for (int step = volume.disk.steps; step > 0; step--) {
            volume = new Volume();
            volume.slots.add(OLD);
            volume.disk.failingStep = step;
            assertRefused(UNAVAILABLE, () -> CHANGE.applyTo("v", volume));
            assertThat(volume.slots).isNotEmpty();

            CHANGE.applyTo("v", volume);
            assertThat(volume.slots).containsExactly(NEW);
            assertThat(CHANGE.applyTo("v", volume)).isFalse();
        }
    }

    @Test
    void aChangeRemovesEverySlotOfThePreviousPassphrasesAndNoOther() {
        Passphrase recovery = new Passphrase("added by hand");
        volume.slots.addAll(List.of(OLD, recovery, OLD, new Passphrase("older")));

        CHANGE.applyTo("v", volume);

        assertThat(volume.slots).containsExactly(recovery, NEW);
    }

    /** A disk with a header, whose cipher inverts every bit. */
    private static final class Volume implements LuksHeader {
        final FakeMedium disk = new FakeMedium();
        final List<Passphrase> slots = new ArrayList<>();
        final FakeMedium mapping = new FakeMedium() {
            @Override
            public long sizeBytes() {
                return SIZE_BYTES - HEADER_BYTES;
            }

            @Override
            public byte[] read(long offset) {
                return inverted(disk.read(HEADER_BYTES + offset));
            }

            @Override
            public void write(long offset, byte[] block) {
                disk.write(HEADER_BYTES + offset, inverted(block));
            }
        };

        private static byte[] inverted(byte[] block) {
            byte[] result = new byte[block.length];
            for (int i = 0; i < block.length; i++) {
                result[i] = (byte) ~block[i];
            }
            return result;
        }

        void ensureHeader(Passphrase passphrase, String uuid) {
            LuksFormatter.ensureHeader("v", uuid, disk, this, passphrase, false);
        }

        FsType stage(Passphrase passphrase, FsType type) {
            ensureHeader(passphrase, "uuid");
            new Passphrases(passphrase, List.of()).applyTo("v", this);
            return new Formatter("v", new DecryptedMedium(disk, mapping), new PublishContext("uuid", false, true))
                    .ensureFilesystem(Access.of(mount(type.toString())))
                    .type();
        }

        @Override
        public boolean exists() {
            return Arrays.equals(disk.read(0), block("LUKS"));
        }

        /** As cryptsetup does, it writes the header before its first key slot. */
        @Override
        public void format(Passphrase passphrase, int sectorBytes) {
            disk.write(0, block(""));
            slots.clear();
            disk.write(32 << 10, block("noise"));
            disk.write(0, block("LUKS"));
            disk.step();
            slots.add(passphrase);
        }

        @Override
        public boolean accepts(Passphrase passphrase) {
            disk.step();
            return slots.contains(passphrase);
        }

        @Override
        public void add(Passphrase accepted, Passphrase added) {
            assertThat(accepts(accepted)).isTrue();
            slots.add(added);
            disk.step();
        }

        @Override
        public boolean remove(Passphrase passphrase) {
            disk.step();
            boolean removed = slots.remove(passphrase);
            disk.step();
            return removed;
        }
    }
}
