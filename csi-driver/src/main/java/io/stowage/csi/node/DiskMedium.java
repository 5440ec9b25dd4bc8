package io.stowage.csi.node;

import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;
import io.stowage.csi.node.host.KernelDevice;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.host.Programs.Command;
import io.stowage.csi.node.host.Programs.Result;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;

/** A block device, read and written by programs. Only a SCSI disk can tell what is unwritten. */
record DiskMedium(Programs programs, String path, long sizeBytes) implements Medium {
    /** Features that Linux 5.10 can mount. They are listed in full, so that a newer mkfs adds none. */
    private static final String EXT4_FEATURES = "none,has_journal,ext_attr,resize_inode,dir_index,filetype,extent,"
            + "64bit,flex_bg,sparse_super,large_file,huge_file,dir_nlink,extra_isize,metadata_csum";

    private static final String XFS_FEATURES = "crc=1,finobt=1,reflink=1,bigtime=1,inobtcount=1,rmapbt=0";

    // The answer to GET LBA STATUS (SBC-3, 5.6.2).
    private static final int STATUS_HEADER_BYTES = 8;
    private static final int DESCRIPTOR_BYTES = 16;
    private static final int DESCRIPTORS_MAX = 1024;
    private static final int DEALLOCATED = 1;

    static DiskMedium of(Programs programs, KernelDevice device) {
        return new DiskMedium(programs, device.path(), device.sizeBytes());
    }

    @Override
    public byte[] read(long offset) {
        Result result = run(Command.of(
                "dd",
                "if=" + path,
                "iflag=direct",
                "bs=4096",
                "count=1",
                "skip=" + offset / BLOCK_BYTES,
                "status=none"));
        if (result.status() != 0 || result.output().length() != BLOCK_BYTES) {
            throw Refusal.unavailable("cannot read " + path + " at byte " + offset + ": " + result.describe());
        }
        return result.bytes();
    }

    @Override
    public void write(long offset, byte[] block) {
        run(Command.of(
                                "dd",
                                "of=" + path,
                                "iflag=fullblock",
                                "oflag=direct",
                                "conv=nocreat,notrunc,fsync",
                                "bs=4096",
                                "count=1",
                                "seek=" + offset / BLOCK_BYTES,
                                "status=none")
                        .reading(new String(block, StandardCharsets.ISO_8859_1)))
                .orThrow();
    }

    @Override
    public boolean unwritten(long fromOffset, long exceptOffset) {
        long offset = fromOffset;
        while (offset < sizeBytes) {
            long asked = offset;
            ByteBuffer descriptors = lbaStatus(offset);
            while (descriptors.remaining() >= DESCRIPTOR_BYTES) {
                long start = descriptors.getLong() * KernelDevice.SECTOR_BYTES;
                long end = start + Integer.toUnsignedLong(descriptors.getInt()) * KernelDevice.SECTOR_BYTES;
                boolean deallocated = ((descriptors.getInt() >>> 24) & 0xF) == DEALLOCATED;
                if (start > offset || end <= offset) {
                    break;
                }
                if (!deallocated && (offset < exceptOffset || end > exceptOffset + BLOCK_BYTES)) {
                    return false;
                }
                offset = end;
            }
            if (offset == asked) {
                throw Refusal.unavailable("the target does not say whether " + path + " has data at byte " + offset);
            }
        }
        return true;
    }

    /** mkfs must not discard blocks, which would erase the {@link Formatter}'s marker. */
    @Override
    public void makeFilesystem(FsType type, boolean zeroed) {
        Command mkfs = switch (type) {
            // Known zeros spare the kernel from filling the inode tables after the mount.
            case EXT4 ->
                Command.of(
                        "mkfs.ext4",
                        "-qF",
                        "-b4096",
                        "-I256",
                        "-m0",
                        "-O" + EXT4_FEATURES,
                        "-Enodiscard,assume_storage_prezeroed=" + (zeroed ? 1 : 0),
                        path);
            case XFS -> Command.of("mkfs.xfs", "-qfK", "-m", XFS_FEATURES, "-i", "nrext64=0", path);
        };
        run(mkfs.within(Programs.LONG)).orThrow();
        run(Command.of("sync", path)).orThrow();
    }

    @Override
    public String signature() {
        return run(Command.of("blkid", "--probe", "--match-tag=TYPE", "--match-tag=PTTYPE", "--output=value", path))
                .output()
                .lines()
                .collect(Collectors.joining(" and "));
    }

    private ByteBuffer lbaStatus(long offset) {
        byte[] answer = run(Command.of(
                        "sg_get_lba_status",
                        "--readonly",
                        "--raw",
                        "--lba=" + offset / KernelDevice.SECTOR_BYTES,
                        "--maxlen=" + (STATUS_HEADER_BYTES + DESCRIPTORS_MAX * DESCRIPTOR_BYTES),
                        path))
                .orThrow()
                .bytes();
        return ByteBuffer.wrap(answer).position(Math.min(answer.length, STATUS_HEADER_BYTES));
    }

    private Result run(Command command) {
        return programs.run(command.on(path));
    }
}
