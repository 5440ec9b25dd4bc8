package io.stowage.store.check;

import io.stowage.store.format.Geometry;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The places that have an owner, within the chunks that one pass looks at. */
final class Claims {
    private final Geometry geometry;
    private final Findings findings;
    private final int firstChunk;
    private final int chunkBits;
    private final @Nullable BitSet[] chunks;

    Claims(Geometry geometry, int firstChunk, int chunkCount, Findings findings) {
        this.geometry = geometry;
        this.findings = findings;
        this.firstChunk = firstChunk;
        chunkBits = Integer.numberOfTrailingZeros(geometry.chunkBlocks());
        chunks = new BitSet[chunkCount];
    }

    int firstChunk() {
        return firstChunk;
    }

    int endChunk() {
        return firstChunk + chunks.length;
    }

    /** Returns false, and reports it, if the place has an owner already. */
    boolean claim(long place, Supplier<String> owner) {
        long index = (place >>> chunkBits) - firstChunk;
        if (index < 0 || index >= chunks.length) {
            return true;
        }
        BitSet bits = chunks[(int) index];
        if (bits == null) {
            bits = new BitSet(geometry.chunkBlocks());
            chunks[(int) index] = bits;
        }
        int bit = (int) place & (geometry.chunkBlocks() - 1);
        if (bits.get(bit)) {
            findings.add(Problem.Kind.OWNED_TWICE, "block " + place + " of " + owner.get() + " has another owner too");
            return false;
        }
        bits.set(bit);
        return true;
    }

    /** A bit for each place of the chunk. Not a copy. */
    BitSet owned(int chunk) {
        return Objects.requireNonNullElseGet(chunks[chunk - firstChunk], BitSet::new);
    }
}
