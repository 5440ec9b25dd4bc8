package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.BLOCK;
import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.CheckedPool;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.SectorHistory;
import io.stowage.simulator.oracle.SnapshotModel;
import io.stowage.simulator.oracle.Stamps;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.store.BlockState;
import io.stowage.store.StoredReplica;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads a scrubbed volume's members straight from their stores. In each layer the parity must fit the data, by arithmetic
 * of this class's own, and hot over cold must be what the model allows. Any k shards then read right.
 */
final class ParityCheck {
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Block(BlockState state, byte[] bytes) {}

    private interface Content {
        boolean mayHave(int sector, int value);
    }

    private final CheckedCluster cluster;
    private final VolumeModel volume;
    private final int dataShards;

    ParityCheck(CheckedCluster cluster, VolumeModel volume) {
        this.cluster = cluster;
        this.volume = volume;
        dataShards = volume.dataShards();
    }

    void run() {
        check(member -> member, (sector, value) -> {
            SectorHistory history = volume.sector(sector);
            return history == null ? value == Stamps.ZEROS : history.mayBeRead(value, null, Integer.MAX_VALUE);
        });
        for (SnapshotModel snapshot : volume.snapshots.live()) {
            check(
                    member -> requireNonNull(member.snapshotCopy(snapshot.serial())),
                    (sector, value) -> Arrays.stream(snapshot.values(sector)).anyMatch(possible -> possible == value));
        }
    }

    private void check(UnaryOperator<ReplicaModel> layerOf, Content content) {
        ReplicaModel hotLayer = layerOf.apply(volume.inSync().getFirst());
        Map<Integer, Block> hot = read(hotLayer);
        List<Map<Integer, Block>> shards = volume.shards().stream()
                .sorted(Comparator.comparingInt(shard -> shard.shard))
                .map(layerOf)
                .map(this::read)
                .toList();
        for (int row = 0; row * dataShards < volume.blocksMax(); row++) {
            int number = row;
            List<@Nullable Block> cold = shards.stream()
                    .<@Nullable Block>map(shard -> shard.get(number))
                    .toList();
            checkParity(hotLayer, row, cold);
            for (int block = row * dataShards; block < Math.min((row + 1) * dataShards, volume.blocksMax()); block++) {
                checkContent(
                        hotLayer,
                        block,
                        hot.containsKey(block) ? hot.get(block) : cold.get(block % dataShards),
                        content);
            }
        }
    }

    private void checkParity(ReplicaModel layer, int row, List<@Nullable Block> cold) {
        long bad = cold.stream()
                .filter(block -> block != null && block.state != BlockState.GOOD)
                .count();
        if (bad > 0 && bad <= cold.size() - dataShards) {
            throw Invariant.CONVERGES.violated("a scrub has left a bad block in row %d of %s", row, layer);
        }
        if (bad > 0 || cold.stream().allMatch(Objects::isNull)) {
            return;
        }
        cluster.world.cover(Coverage.ROWS_CHECKED);
        byte[][] parity = new byte[2][BLOCK];
        for (int column = dataShards - 1; column >= 0; column--) {
            byte[] data = bytesOf(cold.get(column));
            for (int i = 0; i < BLOCK; i++) {
                parity[0][i] ^= data[i];
                parity[1][i] = (byte) ((parity[1][i] << 1) ^ (parity[1][i] < 0 ? 0x1d : 0) ^ data[i]);
            }
        }
        for (int column = dataShards; column < cold.size(); column++) {
            if (!Arrays.equals(bytesOf(cold.get(column)), parity[column - dataShards])) {
                throw Invariant.CONVERGES.violated("shard %d does not fit row %d of %s", column + 1, row, layer);
            }
        }
    }

    private void checkContent(ReplicaModel layer, int block, @Nullable Block found, Content content) {
        if (found != null && found.state != BlockState.GOOD) {
            return;
        }
        int first = block * SECTORS_PER_BLOCK;
        int[] values = found == null
                ? new int[SECTORS_PER_BLOCK]
                : Stamps.values(Unpooled.wrappedBuffer(found.bytes), 0, volume.tag, first, SECTORS_PER_BLOCK);
        for (int i = 0; i < values.length; i++) {
            if (!volume.acceptsGarbage(first + i) && !content.mayHave(first + i, values[i])) {
                throw Invariant.NEVER_BACK_IN_TIME.violated(
                        "%s and its shards have #%d in sector %d (block %d)", layer, values[i], first + i, block);
            }
        }
    }

    private static byte[] bytesOf(@Nullable Block block) {
        return block == null ? new byte[BLOCK] : block.bytes;
    }

    /** The blocks that are not holes, by number. */
    private Map<Integer, Block> read(ReplicaModel layer) {
        StoredReplica store = CheckedPool.storeOf(layer);
        Map<Integer, Block> blocks = new HashMap<>();
        int[] reading = {0};
        store.allocated().forEach((int granule) -> {
            long offset = (long) granule * StoredReplica.GRANULE_BYTES;
            reading[0]++;
            store.inspect(
                    offset,
                    (int) Math.min(StoredReplica.GRANULE_BYTES, store.sizeBytes() - offset),
                    (_, data, states) -> {
                        for (int i = 0; data != null && i < states.size(); i++) {
                            if (states.get(i) != BlockState.HOLE) {
                                blocks.put(
                                        (int) (offset / BLOCK) + i,
                                        new Block(
                                                states.get(i),
                                                ByteBufUtil.getBytes(data, data.readerIndex() + i * BLOCK, BLOCK)));
                            }
                        }
                        reading[0] -= data == null ? 0 : 1;
                        ReferenceCountUtil.release(data);
                    });
        });
        if (!cluster.runUntil(120 * SECOND, () -> reading[0] == 0)) {
            throw Invariant.CONVERGES.violated("%s can't be read", layer);
        }
        return blocks;
    }
}
