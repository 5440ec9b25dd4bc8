package io.stowage.simulator.oracle;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.stowage.simulator.world.Invariant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Checks one answer of {@code changedBlocks} against the models. It must have each block that differed from the call to
 * the answer. It may have a block with equal bytes, which need not be shared, but none that was never touched.
 */
final class ChangedBlocksCheck {
    /** A block that differed at the call, and how many changes to it had begun by then. */
    private record Differing(int block, int changes) {}

    private final ReplicaModel layer;
    private final @Nullable ReplicaModel other;
    private final long firstBlock;
    private final List<Differing> differing = new ArrayList<>();

    /** Call it when the store is asked. */
    ChangedBlocksCheck(ReplicaModel layer, @Nullable UUID otherId, long offset, long length) {
        this.layer = layer;
        this.other = otherId == null ? null : layerWithId(layer, otherId.toString());
        this.firstBlock = offset / BLOCK_BYTES;
        long limit = Math.min((offset + length) / BLOCK_BYTES, layer.blocks.length);
        for (int block = (int) Math.min(firstBlock, limit); block < limit; block++) {
            if (surelyDiffers(block)) {
                differing.add(new Differing(block, changesTo(block)));
            }
        }
    }

    private static ReplicaModel layerWithId(ReplicaModel layer, String id) {
        ReplicaModel owner = layer.owner();
        ReplicaModel head = owner == null ? layer : owner;
        return Stream.concat(Stream.of(head), head.copies.values().stream())
                .filter(each -> each.id.equals(id))
                .findFirst()
                .orElseThrow(() -> Invariant.STORE_IS_USED_RIGHTLY.violated("%s is compared with a stranger", layer));
    }

    void answered(RoaringBitmap blocks) {
        for (Differing each : differing) {
            if (each.changes == changesTo(each.block) && !blocks.contains((int) (each.block - firstBlock))) {
                throw Invariant.CHANGED_BLOCKS_ARE_EXACT.violated(
                        "%s differs from %s in block %d, which is not listed", layer, other, each.block);
            }
        }
        blocks.forEach((int bit) -> {
            long block = firstBlock + bit;
            if (block >= layer.blocks.length || !(touched(layer, (int) block) || touched(other, (int) block))) {
                throw Invariant.CHANGED_BLOCKS_ARE_EXACT.violated(
                        "block %d is a hole in %s and %s, and is listed", block, layer, other);
            }
        });
    }

    private boolean surelyDiffers(int block) {
        if (layer.blocks[block] == null && (other == null || other.blocks[block] == null)) {
            return false;
        }
        int first = block * Stamps.SECTORS_PER_BLOCK;
        return IntStream.range(first, first + Stamps.SECTORS_PER_BLOCK)
                .anyMatch(sector -> Arrays.stream(layer.valuesOf(sector))
                        .filter(value -> layer.mayHave(sector, value))
                        .noneMatch(value -> other == null ? value == Stamps.ZEROS : other.mayHave(sector, value)));
    }

    private int changesTo(int block) {
        return layer.changesTo(block) + (other == null ? 0 : other.changesTo(block));
    }

    private static boolean touched(@Nullable ReplicaModel model, int block) {
        return model != null && (model.blocks[block] != null || model.changesTo(block) > 0);
    }
}
