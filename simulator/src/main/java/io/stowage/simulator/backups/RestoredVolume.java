package io.stowage.simulator.backups;

import com.google.common.primitives.Bytes;
import io.netty.buffer.Unpooled;
import io.stowage.backup.VolumeContent;
import io.stowage.replica.ByteRange;
import io.stowage.simulator.oracle.SnapshotModel;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** A volume in memory that restores fill. It starts with another volume's bytes. */
final class RestoredVolume implements VolumeContent {
    private final byte[] bytes = new byte[VolumeModel.SIZE_BYTES_MAX];

    RestoredVolume() {
        Arrays.fill(bytes, (byte) 7);
    }

    /** Throws unless each block is one that the snapshot may have. */
    void check(VolumeModel volume, SnapshotModel snapshot) {
        for (int block = 0; block < volume.blocksMax(); block++) {
            volume.snapshots.read(snapshot, block, Unpooled.wrappedBuffer(bytes, block * Stamps.BLOCK, Stamps.BLOCK));
        }
    }

    @Override
    public long sizeBytes() {
        return bytes.length;
    }

    @Override
    public Optional<byte[]> read(List<ByteRange> ranges) {
        return Optional.of(Bytes.concat(ranges.stream()
                .map(range -> Arrays.copyOfRange(bytes, (int) range.start(), (int) range.end()))
                .toArray(byte[][]::new)));
    }

    @Override
    public void write(List<ByteRange> ranges, byte[] content) {
        ByteBuffer source = ByteBuffer.wrap(content);
        ranges.forEach(range -> source.get(bytes, (int) range.start(), (int) range.length()));
    }

    @Override
    public void clear(List<ByteRange> ranges) {
        ranges.forEach(range -> Arrays.fill(bytes, (int) range.start(), (int) range.end(), (byte) 0));
    }

    @Override
    public void flush() {}
}
