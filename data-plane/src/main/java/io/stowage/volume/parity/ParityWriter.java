package io.stowage.volume.parity;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.loop.Countdown;
import io.stowage.replica.ByteRange;
import io.stowage.replica.Op;
import io.stowage.replica.Request;
import io.stowage.volume.io.VolumeLayout;
import io.stowage.volume.link.ReplicaSet;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Carries out locked changes. A write goes to the hot replicas alone. An unmap must not uncover what is cold. */
final class ParityWriter {
    private final ParityCode code;
    private final VolumeLayout hot;
    private final ShardWriter shards;
    private final ParityReader reader;
    private final HotMap map;

    ParityWriter(ParityCode code, VolumeLayout hot, ShardWriter shards, ParityReader reader, HotMap map) {
        this.code = code;
        this.hot = hot;
        this.shards = shards;
        this.reader = reader;
        this.map = map;
    }

    /** Borrows the blocks. */
    void change(Op op, long offset, int length, ByteBuf blocks, ReplicaSet.Sent sent) {
        if (op == Op.UNMAP) {
            unmap(offset, offset + length, sent);
        } else {
            map.changing(offset, offset + length);
            hot.change(op, offset, length, blocks, sent);
        }
    }

    /** Whole rows are freed. What is left at each end gets zeros, which the fold turns into holes. */
    private void unmap(long start, long end, ReplicaSet.Sent sent) {
        long rowsStart = Math.min(Math.ceilDiv(start, code.rowBytes()) * code.rowBytes(), end);
        long rowsEnd = Math.max(end - end % code.rowBytes(), rowsStart);
        // The last, partial row has nothing cold to uncover.
        long holesEnd = rowsEnd >= map.foldableEnd() ? end : rowsEnd;
        long holesStart = start >= map.foldableEnd() ? start : rowsStart;
        boolean[] full = {false};
        Countdown parts = new Countdown(() -> sent.done(full[0]));
        Supplier<ReplicaSet.Sent> part = () -> {
            Runnable ended = parts.step();
            return noSpace -> {
                full[0] |= noSpace;
                ended.run();
            };
        };
        if (start < holesStart) {
            writeZeros(start, (int) (holesStart - start), part.get());
        }
        if (holesStart < holesEnd) {
            free(new ByteRange(rowsStart, rowsEnd), new ByteRange(holesStart, holesEnd), part.get());
        }
        if (holesEnd < end) {
            writeZeros(holesEnd, (int) (end - holesEnd), part.get());
        }
        parts.start();
    }

    /** Cold goes first, and durably: once hot has a hole, a power cut must not bring older data back. */
    private void free(ByteRange rows, ByteRange holes, ReplicaSet.Sent sent) {
        ByteRange onShards = new ByteRange(rows.start() / code.dataShards(), rows.end() / code.dataShards());
        shards.discard(Request.HEAD, rows.length() == 0 ? List.of() : List.of(onShards), shardsFull -> {
            if (shardsFull) {
                sent.done(true);
                return;
            }
            hot.change(Op.UNMAP, holes.start(), (int) holes.length(), Unpooled.EMPTY_BUFFER, noSpace -> {
                if (!noSpace) {
                    map.unmapped(holes.start(), holes.end());
                }
                sent.done(noSpace);
            });
        });
    }

    /** Over cold zeros, holes will do, so that trimming free space again takes none. The replicas still answer, as a fence needs. */
    private void writeZeros(long offset, int length, ReplicaSet.Sent sent) {
        Runnable write = () -> change(Op.WRITE, offset, length, Unpooled.wrappedBuffer(new byte[length]), sent);
        if (map.mayHaveAny(offset, offset + length)) {
            write.run();
            return;
        }
        reader.read(Request.HEAD, offset, length, data -> {
            if (data != null
                    && IntStream.range(0, length / BLOCK_BYTES).allMatch(block -> ParityReader.isZeros(data, block))) {
                hot.change(Op.UNMAP, offset, length, Unpooled.EMPTY_BUFFER, sent);
            } else {
                write.run();
            }
        });
    }
}
