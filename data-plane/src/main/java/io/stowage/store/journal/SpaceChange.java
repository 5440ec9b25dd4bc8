package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.stowage.store.checksums.Digests;
import io.stowage.store.format.Fields;
import io.stowage.store.format.Refusal;
import io.stowage.store.format.Run;
import io.stowage.store.space.Use;
import java.util.Arrays;

/** The records of places. */
public sealed interface SpaceChange extends Change {
    int TAKE = 64;
    int RELEASE = 65;
    int FOLD = 66;
    int DIGEST = 67;
    int UNFOLDED = 68;
    int UNDISCARDED = 69;
    int COUNTS = 70;
    int RUN_KEYS = 71;

    record Take(Use use, Run run) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            writeShortRun(Fields.writeOneOf(out.writeByte(TAKE), use), run);
        }
    }

    record Release(Use use, Run run) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            writeShortRun(Fields.writeOneOf(out.writeByte(RELEASE), use), run);
        }
    }

    /** What was taken and released in the chunk goes into its bitmap, which is dirty. */
    record Fold(int chunk, long bitmap) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writePlace(out.writeByte(FOLD).writeInt(chunk), bitmap);
        }
    }

    /** What the places must hold for a batch to count that no flush came before. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Digest(Run run, byte[] digest) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            writeShortRun(out.writeByte(DIGEST), run).writeBytes(digest);
        }
    }

    /** In a checkpoint: places of which the bitmaps do not know yet. */
    record Unfolded(boolean used, Run run) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writePlace(out.writeByte(UNFOLDED).writeBoolean(used), run.place())
                    .writeInt(run.count());
        }
    }

    /** In a checkpoint: segments with freed places that have not been discarded. */
    record Undiscarded(int first, int count) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(UNDISCARDED).writeInt(first).writeInt(count);
        }
    }

    /** In a checkpoint: the places that the replicas use, and that the space map does. */
    record Counts(long replicaBlocks, long ownBlocks) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(COUNTS).writeLong(replicaBlocks).writeLong(ownBlocks);
        }
    }

    /** In a checkpoint of an upgraded pool: the first key of each block of the run table. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record RunKeys(long[] keys) implements SpaceChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(RUN_KEYS).writeInt(keys.length);
            Arrays.stream(keys).forEach(out::writeLong);
        }
    }

    private static ByteBuf writeShortRun(ByteBuf out, Run run) {
        return Fields.writePlace(out, run.place()).writeByte(run.count() - 1);
    }

    private static Run readShortRun(ByteBuf in) {
        return new Run(Fields.readPlace(in), in.readUnsignedByte() + 1);
    }

    static SpaceChange read(int type, ByteBuf in) throws Refusal {
        return switch (type) {
            case TAKE -> new Take(Fields.readOneOf(in, Use.values()), readShortRun(in));
            case RELEASE -> new Release(Fields.readOneOf(in, Use.values()), readShortRun(in));
            case FOLD -> new Fold(in.readInt(), Fields.readPlace(in));
            case DIGEST -> new Digest(readShortRun(in), ByteBufUtil.getBytes(in.readSlice(Digests.BYTES)));
            case UNFOLDED -> new Unfolded(in.readBoolean(), new Run(Fields.readPlace(in), in.readInt()));
            case UNDISCARDED -> new Undiscarded(in.readInt(), in.readInt());
            case COUNTS -> new Counts(in.readLong(), in.readLong());
            case RUN_KEYS -> {
                long[] keys = new long[Fields.readBelow(in, in.readableBytes() / Long.BYTES + 1, "length")];
                Arrays.setAll(keys, _ -> in.readLong());
                yield new RunKeys(keys);
            }
            default -> throw Refusal.damaged("its log has a record of unknown type " + type);
        };
    }
}
