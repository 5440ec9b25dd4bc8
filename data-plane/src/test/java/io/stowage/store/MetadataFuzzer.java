package io.stowage.store;

import static io.stowage.store.ReplicaModel.require;
import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.fuzz.FuzzTarget;
import io.stowage.fuzz.Input;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Root;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Forges a pool's metadata, with right checksums, and opens it. Any pool must be refused, or be read and checked without
 * a crash. One that the check finds sound must take every call, open again, and be empty once all is deleted.
 *
 * <p>An input picks a real pool of either format, and then gives bytes to put into its blocks of metadata.
 */
public final class MetadataFuzzer implements FuzzTarget {
    private static final long DISK_BYTES = 3 << 20;
    private static final int REPLICAS_USED_MAX = 4;
    private static final int PATCH_BYTES_MAX = 64;

    /** All copies of one block of metadata, whose checksums each cover so many bytes. */
    private record Unit(List<Long> positions, int checkedBytes, int usedBytes) {}

    private record Image(Map<Long, byte[]> blocks, List<Unit> units) {}

    private final List<Image> images = new ArrayList<>();

    public MetadataFuzzer() {
        addImagesOfALife(new SimPool(DISK_BYTES, PoolSettings.SMALL).open());
        SimPool old = new SimPool(DISK_BYTES, PoolSettings.SMALL);
        ExtentLayout layout = new ExtentLayout(DISK_BYTES, 32, 4, 64, 12);
        Format1Writer writer = new Format1Writer(new DirectMedium(old.disk), layout, new SplittableRandom(1));
        Format1Writer.Replica volume = writer.create(SimPool.id(11), SimPool.id(11), 1 << 20, null);
        writer.mark(volume, ReplicaModel.granules(40, 1));
        writer.write(volume, 40, Stamps.blocks(1, 1));
        writer.commit();
        writer.create(SimPool.id(12), SimPool.id(11), 1 << 20, volume);
        writer.checkpoint();
        writer.grow(volume, 2 << 20);
        writer.write(volume, 41, Stamps.blocks(2, 1));
        writer.commit();
        addImage(old);
        writer.close();
        addImage(old);
        addImagesOfALife(old.open());
    }

    /** Before the checkpoint and after it, the pool sees every kind of record. */
    private void addImagesOfALife(SimPool sim) {
        sim.create(1, 1 << 20);
        sim.write(1, 15, 2, 100);
        sim.clone(1, 2);
        sim.succeed(done -> sim.replica(1).grow(2 << 20, done));
        for (int block = 0; block < 70; block++) {
            sim.write(1, 300 + block * 5L % 16, 1, 200);
            sim.unmap(1, 300 + block * 3L % 16, 1);
        }
        sim.checkpoint();
        sim.write(1, 16, 1, 200);
        sim.write(1, 16, 1, 201);
        sim.unmap(1, 0, 16);
        sim.clone(2, 3);
        sim.succeed(done -> sim.pool.revertReplica(SimPool.id(3), SimPool.id(2), new byte[1], done));
        sim.delete(2);
        sim.succeed(done -> sim.replica(1).writeDurably(0, Stamps.blocks(300, 1), done));
        addImage(sim);
        sim.close();
        addImage(sim);
    }

    private void addImage(SimPool sim) {
        Map<Long, byte[]> blocks = new TreeMap<>();
        Map<ByteBuffer, List<Long>> copies = new LinkedHashMap<>();
        for (long position : sim.disk.writtenPositions()) {
            blocks.put(position, sim.disk.readBlock(position));
            copies.computeIfAbsent(ByteBuffer.wrap(blocks.get(position)), _ -> new ArrayList<>())
                    .add(position);
        }
        List<Unit> units = new ArrayList<>();
        copies.forEach((content, positions) -> {
            ByteBuf block = Unpooled.wrappedBuffer(content);
            int checked = Checksums.match(block, 0, BLOCK_BYTES) ? BLOCK_BYTES : Root.BYTES;
            if (positions.size() == 2 && Checksums.match(block, 0, checked)) {
                int used = checked - Checksums.BYTES;
                while (block.getByte(used - 1) == 0) {
                    used--;
                }
                units.add(new Unit(positions, checked, used));
            }
        });
        images.add(new Image(blocks, units));
    }

    @Override
    public List<byte[]> seeds() {
        // With a patch of no bytes, for the fuzzer to work on.
        return IntStream.range(0, images.size())
                .mapToObj(image -> Input.of(out -> out.writeByte(image).writeZero(5)))
                .toList();
    }

    @Override
    public boolean run(byte[] bytes) {
        SimPool sim = new SimPool(DISK_BYTES, PoolSettings.SMALL);
        forge(new Input(bytes)).forEach(sim.disk::writeBlock);
        if (!sim.tryOpen(false).isEmpty()) {
            require(sim.disk.discards == 0 && !sim.disk.isOpen(), "A refused disk was discarded, or kept");
            return false;
        }
        sim.pool.replicas().stream().limit(REPLICAS_USED_MAX).forEach(replica -> read(sim, replica));
        sim.close();
        if (!sim.check().isSound()) {
            return false;
        }
        sim.open().pool.replicas().stream().limit(REPLICAS_USED_MAX).forEach(replica -> change(sim, replica));
        int replicas = sim.pool.replicas().size();
        sim.kill();
        require(sim.open().pool.replicas().size() == replicas, "Replicas came or went");
        sim.pool.replicas().forEach(replica -> sim.succeed(done -> sim.pool.deleteReplica(replica.id(), done)));
        sim.loop.runFor(Duration.ofSeconds(2));
        require(sim.pool.usedBytes() == 0, "Blocks have leaked");
        return true;
    }

    private Map<Long, byte[]> forge(Input input) {
        Image image = images.get(input.u8() % images.size());
        Map<Long, byte[]> blocks = new TreeMap<>(image.blocks);
        while (input.hasMore()) {
            Unit unit = image.units.get(input.u8() % image.units.size());
            int at = input.u16() % unit.usedBytes;
            int manner = input.u8();
            byte[] patch = input.take(Math.min(input.u8() % PATCH_BYTES_MAX, unit.checkedBytes - at));
            for (long position : unit.positions.subList(0, manner < 224 ? 2 : 1)) {
                byte[] block = Arrays.copyOf(blocks.get(position), BLOCK_BYTES);
                System.arraycopy(patch, 0, block, at, patch.length);
                if (manner % 16 < 15) {
                    Checksums.put(Unpooled.wrappedBuffer(block), 0, unit.checkedBytes);
                }
                blocks.put(position, block);
            }
        }
        return blocks;
    }

    private static void read(SimPool sim, StoredReplica replica) {
        replica.marks();
        int length = (int) Math.min(1 << 20, replica.sizeBytes());
        sim.call(done -> replica.mapping(0, (status, _, _) -> done.done(status)));
        sim.call(done -> replica.inspect(0, length, (status, _, _) -> done.done(status)));
        sim.call(done -> replica.changedBlocks(null, 0, 4 << 20, (status, _) -> done.done(status)));
    }

    private static void change(SimPool sim, StoredReplica replica) {
        for (long offset : new long[] {0, replica.sizeBytes() - BLOCK_BYTES}) {
            if (sim.call(done -> replica.write(offset, Stamps.blocks(7, 1), done)) == StoreStatus.OK) {
                ByteBuf data =
                        sim.loop.await(done -> replica.read(offset, BLOCK_BYTES, (_, read) -> done.accept(read)));
                require(data != null && Stamps.ofBlock(data, 0) == 7, "A write does not read back");
            }
        }
        sim.call(done -> replica.unmap(0, (int) Math.min(200 << 10, replica.sizeBytes()), done));
        sim.succeed(replica::clearSumsUnsure);
        sim.call(done -> sim.pool.cloneReplica(
                replica.id(), SimPool.id(9), SimPool.id(9), replica.sizeBytes(), new byte[0], done));
    }
}
