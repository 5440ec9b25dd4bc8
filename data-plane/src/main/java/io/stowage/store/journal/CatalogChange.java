package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.stowage.store.StoredReplica;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.RegionSet;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.format.Fields;
import io.stowage.store.format.Refusal;
import java.util.BitSet;
import java.util.UUID;
import org.roaringbitmap.RoaringBitmap;

/** The records of replicas and their maps. A serial names a replica, and a number a map. */
public sealed interface CatalogChange extends Change {
    int CREATE = 1;
    int DELETE = 2;
    int LABEL = 3;
    int FLAGS = 4;
    int GROW = 5;
    int SHARE = 6;
    int REGIONS = 7;
    int FINE_MARKS = 8;
    int POWER_CUT = 9;
    int CHANGED = 10;
    int FREED = 11;
    int MAP = 12;

    record Create(int serial, UUID id, UUID volumeId, long sizeBytes, int map) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writeUuid(Fields.writeUuid(out.writeByte(CREATE).writeInt(serial), id), volumeId);
            out.writeLong(sizeBytes).writeInt(map);
        }
    }

    record Delete(int serial) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(DELETE).writeInt(serial);
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Label(int serial, byte[] label) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(LABEL).writeInt(serial).writeInt(label.length).writeBytes(label);
        }
    }

    record Flags(int serial, int flags) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(FLAGS).writeInt(serial).writeInt(flags);
        }
    }

    record Grow(int serial, long sizeBytes) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(GROW).writeInt(serial).writeLong(sizeBytes);
        }
    }

    /** The replica gets a new map of that number, which is a copy of the source replica's. */
    record Share(int serial, int source, int map) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(SHARE).writeInt(serial).writeInt(source).writeInt(map);
        }
    }

    /** Adds or removes regions, of which there is at least one. */
    record Regions(int serial, RegionSet set, boolean added, RoaringBitmap regions) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writeOneOf(out.writeByte(REGIONS).writeInt(serial), set).writeBoolean(added);
            Fields.writeNumbers(out, regions);
        }
    }

    /** Written by a clean close. */
    record FineMarks(SavedMarks marks) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            byte[] bits = marks.granules().toByteArray();
            out.writeByte(FINE_MARKS).writeInt(marks.serial()).writeInt(marks.region());
            out.writeInt(bits.length).writeBytes(bits);
        }
    }

    /** Gives both flags to each replica with marks. */
    record PowerCut() implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(POWER_CUT);
        }
    }

    /** The map's content has changed, and it maps so many blocks more. */
    record Changed(int map, int moreBlocks) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(CHANGED).writeInt(map).writeShort(moreBlocks);
        }
    }

    /** A retired map has given up its pages before that one. */
    record Freed(int map, long page) implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(FREED).writeInt(map).writeLong(page);
        }
    }

    /**
     * A map in a checkpoint.
     *
     * @param after the map before it in its family, or -1
     */
    record RestoreMap(int map, int after, long splitAt, long changedAt, long mappedBlocks, long firstPage)
            implements CatalogChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(MAP).writeInt(map).writeInt(after).writeLong(splitAt).writeLong(changedAt);
            out.writeLong(mappedBlocks).writeLong(firstPage);
        }
    }

    static CatalogChange read(int type, ByteBuf in) throws Refusal {
        return switch (type) {
            case CREATE ->
                new Create(in.readInt(), Fields.readUuid(in), Fields.readUuid(in), in.readLong(), in.readInt());
            case DELETE -> new Delete(in.readInt());
            case LABEL -> new Label(in.readInt(), Fields.readBytes(in, StoredReplica.LABEL_BYTES_MAX));
            case FLAGS -> new Flags(in.readInt(), Fields.readBelow(in, CatalogEntry.ALL_FLAGS + 1, "flag"));
            case GROW -> new Grow(in.readInt(), in.readLong());
            case SHARE -> new Share(in.readInt(), in.readInt(), in.readInt());
            case REGIONS ->
                new Regions(
                        in.readInt(),
                        Fields.readOneOf(in, RegionSet.values()),
                        in.readBoolean(),
                        Fields.readNumbers(in));
            case FINE_MARKS ->
                new FineMarks(new SavedMarks(in.readInt(), in.readInt(), BitSet.valueOf(Fields.readBytes(in, 128))));
            case POWER_CUT -> new PowerCut();
            case CHANGED -> new Changed(in.readInt(), in.readShort());
            case FREED -> new Freed(in.readInt(), in.readLong());
            case MAP ->
                new RestoreMap(in.readInt(), in.readInt(), in.readLong(), in.readLong(), in.readLong(), in.readLong());
            default -> throw Refusal.damaged("its log has a record of unknown type " + type);
        };
    }
}
