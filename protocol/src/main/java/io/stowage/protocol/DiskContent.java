package io.stowage.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a disk or a volume may hold, told by a signature near its start. A pool refuses a disk with any of these. The
 * CSI driver and backups ask only for the filesystems that the driver makes.
 */
public enum DiskContent {
    // The first match counts, so short signatures come last: a GPT disk, for one, also has that of an MBR.
    XFS("an xfs filesystem", "XFSB", 0),
    BTRFS("a btrfs filesystem", "_BHRfS_M", 65_600),
    LUKS("a LUKS encrypted volume", "LUKS\u00ba\u00be", 0),
    LVM("an LVM physical volume", "LABELONE", 0, 512, 1024, 1536),
    SWAP("swap space", "SWAPSPACE2", 4086, 16_374, 65_526),
    BLUESTORE("a Ceph BlueStore device", "bluestore block device", 0),
    MD_RAID("a member of a Linux RAID array", "\u00fcN+\u00a9", 4096),
    NTFS("an NTFS filesystem", "NTFS    ", 3),
    GPT("a GPT partition table", "EFI PART", 512, 4096),
    EXT4("an ext4 filesystem (or ext2 or ext3)", "S\u00ef", 1080),
    MBR("an MBR partition table or boot sector", "U\u00aa", 510);

    private final String description;
    private final String signature;

    @SuppressWarnings("ImmutableEnumChecker") // Never changed.
    private final List<Integer> positions;

    DiskContent(String description, String signature, Integer... positions) {
        this.description = description;
        this.signature = signature;
        this.positions = List.of(positions);
    }

    /**
     * Finds any known content.
     *
     * @param head at least the first 128 KiB of the disk
     * @param fromPosition signatures before it are ignored
     */
    public static Optional<DiskContent> recognise(ByteBuffer head, int fromPosition) {
        return Arrays.stream(values())
                .filter(content -> content.isIn(head, fromPosition))
                .findFirst();
    }

    /** Finds {@link #XFS} or {@link #EXT4} in the first 4 KiB of a volume, whatever other signatures are there. */
    public static Optional<DiskContent> filesystemIn(byte[] firstBlock) {
        return Stream.of(XFS, EXT4)
                .filter(content -> content.isIn(ByteBuffer.wrap(firstBlock), 0))
                .findFirst();
    }

    /** For a message, as in "the disk holds an xfs filesystem". */
    public String description() {
        return description;
    }

    private boolean isIn(ByteBuffer head, int fromPosition) {
        ByteBuffer expected = ISO_8859_1.encode(signature);
        return positions.stream()
                .anyMatch(position -> position >= fromPosition
                        && head.slice(position, signature.length()).equals(expected));
    }
}
