package io.stowage.simulator.snapshots;

import static io.stowage.simulator.world.Scheduler.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.block.BlockDevice;
import io.stowage.replica.ReplicaHost;
import io.stowage.simulator.world.Lun;
import io.stowage.simulator.world.Machine;
import io.stowage.store.StoreStatus;
import io.stowage.store.StoredReplica;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/** Changes a volume through its LUN, and compares what the LUN and each pool hold with what they should. */
final class Contents {
    static final int BLOCK = BlockDevice.BLOCK_BYTES;
    /** Of a small pool. */
    static final int PAGE = 64 << 10;

    private Contents() {}

    static byte[] randomBytes(ScriptedVolume volume, int length) {
        byte[] bytes = new byte[length];
        volume.cluster.random.nextBytes(bytes);
        return bytes;
    }

    static void write(ScriptedVolume volume, int offset, int length) {
        byte[] bytes = randomBytes(volume, length);
        change(volume, (device, done) -> device.write(offset, Unpooled.wrappedBuffer(bytes), false, done));
        System.arraycopy(bytes, 0, volume.content, offset, length);
    }

    static void unmap(ScriptedVolume volume, int offset, int length) {
        change(volume, (device, done) -> device.unmap(offset, length, done));
        Arrays.fill(volume.content, offset, offset + length, (byte) 0);
    }

    /** As an initiator does, it sends the request again if the target dies. */
    private static void change(ScriptedVolume volume, BiConsumer<BlockDevice, BlockDevice.Done> request) {
        List<BlockDevice.Outcome> outcomes = new ArrayList<>();
        while (outcomes.isEmpty()) {
            Lun lun = volume.lun();
            request.accept(lun.device, outcomes::add);
            volume.cluster.await("a change", () -> !outcomes.isEmpty() || !lun.open());
        }
        assertThat(outcomes).containsExactly(BlockDevice.Outcome.OK);
    }

    /** Waits for the volume to be healthy. Then each pool must hold its head and its snapshots, and nothing more. */
    static void verify(ScriptedVolume volume) {
        ClusterWithoutPlanner cluster = volume.cluster;
        cluster.awaitPools();
        cluster.runFor(5 * SECOND);
        cluster.await("all replicas to be in sync", volume::healthy);
        cluster.runFor(5 * SECOND);
        for (Machine node : volume.inSyncNodes()) {
            StoredReplica head = node.pool().replica(volume.replicaOn(node));
            expect("the head on " + node.name, read(cluster, head), volume.content);
            volume.snapshotContents.forEach((id, content) ->
                    expect("snapshot " + id + " on " + node.name, readSnapshot(volume, node, id), content));
            assertThat(node.pool().replicas().stream()
                            .filter(layer -> layer.volumeId().equals(volume.id())))
                    .as("the layers on " + node.name)
                    .hasSize(1 + volume.snapshotContents.size());
        }
    }

    static byte[] readSnapshot(ScriptedVolume volume, Machine node, String snapshotId) {
        StoredReplica layer = node.pool().replica(ReplicaHost.idOf(volume.copyOn(node, snapshotId)));
        assertThat(layer).as("snapshot " + snapshotId + " on " + node.name).isNotNull();
        return read(volume.cluster, layer);
    }

    /** A layer may be larger than its content, and must then hold zeros there: a clone or a growth exposes them. */
    private static void expect(String what, byte[] found, byte[] wanted) {
        assertThat(found.length).as("the size of " + what).isGreaterThanOrEqualTo(wanted.length);
        assertThat(Arrays.mismatch(found, Arrays.copyOf(wanted, found.length)))
                .as("the first wrong byte of " + what)
                .isEqualTo(-1);
    }

    private static byte[] read(ClusterWithoutPlanner cluster, StoredReplica layer) {
        ByteBuf all = Unpooled.buffer((int) layer.sizeBytes());
        while (all.writerIndex() < layer.sizeBytes()) {
            int offset = all.writerIndex();
            layer.read(offset, (int) Math.min(1 << 20, layer.sizeBytes() - offset), (status, data) -> {
                assertThat(status).isEqualTo(StoreStatus.OK);
                all.writeBytes(data);
                data.release();
            });
            cluster.await("a read", () -> all.writerIndex() > offset);
        }
        return all.array();
    }

    /** Damages every copy of the block that the node's disk has. */
    static void rot(Machine node, byte[] content, int offset) {
        byte[] block = Arrays.copyOfRange(content, offset, offset + BLOCK);
        List<Long> copies = node.disk().writtenPositions().stream()
                .filter(position -> Arrays.equals(node.disk().readBlock(position), block))
                .toList();
        assertThat(copies).isNotEmpty();
        copies.forEach(node.disk()::rot);
    }
}
