package io.stowage.csi.node;

import io.stowage.crds.Encryption;
import io.stowage.crds.Sizes;
import io.stowage.csi.FsType;
import io.stowage.csi.Refusal;

/** The inside of an encrypted volume. A block that was never written decrypts to noise, and reads as zeros here. */
record DecryptedMedium(Medium disk, Medium mapping) implements Medium {
    DecryptedMedium {
        // With another offset, blocks of data could be taken for holes.
        if (disk.sizeBytes() - mapping.sizeBytes() != Encryption.HEADER_BYTES) {
            throw Refusal.unavailable("the volume has just grown, or its LUKS header does not have the size "
                    + Sizes.format(Encryption.HEADER_BYTES));
        }
    }

    @Override
    public long sizeBytes() {
        return mapping.sizeBytes();
    }

    @Override
    public byte[] read(long offset) {
        byte[] stored = disk.read(Encryption.HEADER_BYTES + offset);
        return Medium.isZeros(stored) ? stored : mapping.read(offset);
    }

    @Override
    public void write(long offset, byte[] block) {
        mapping.write(offset, block);
    }

    @Override
    public boolean unwritten(long fromOffset, long exceptOffset) {
        return disk.unwritten(Encryption.HEADER_BYTES + fromOffset, Encryption.HEADER_BYTES + exceptOffset);
    }

    @Override
    public void makeFilesystem(FsType type, boolean zeroed) {
        // mkfs keeps parts of the first block. If it were then interrupted, their noise would pass for data.
        mapping.write(0, new byte[BLOCK_BYTES]);
        mapping.makeFilesystem(type, false);
    }

    @Override
    public String signature() {
        return mapping.signature();
    }
}
