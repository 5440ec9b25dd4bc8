package io.stowage.store.journal;

import io.netty.buffer.ByteBuf;
import io.stowage.store.format.Fields;
import io.stowage.store.format.NodeRef;
import io.stowage.store.format.Refusal;
import io.stowage.store.tree.NodeKind;
import java.util.Arrays;

/** The records of trees. A node that one changes is dirty, and is named by its key. */
public sealed interface NodeChange extends Change {
    int COPY = 32;
    int LINK = 33;
    int ROOT = 34;
    int PLACE = 35;
    int CHECKSUMS = 36;
    int CLEAR = 37;

    /** Makes a dirty node. */
    record Copy(NodeKind kind, NodeRef from, NodeRef to) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            from.write(Fields.writeOneOf(out.writeByte(COPY), kind));
            to.write(out);
        }
    }

    /** Sets a child. If it is a bitmap, {@code used} of its bits are set. */
    record Link(long parent, int slot, NodeRef child, int used) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            child.write(Fields.writePlace(out.writeByte(LINK), parent).writeByte(slot));
            out.writeShort(used);
        }
    }

    record SetRoot(int tree, NodeRef root, int height) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            root.write(out.writeByte(ROOT).writeInt(tree));
            out.writeByte(height);
        }
    }

    /** Neighbouring blocks of a page get neighbouring places. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Place(long page, int first, long place, int[] checksums) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writePlace(out.writeByte(PLACE), page).writeByte(first);
            writeChecksums(Fields.writePlace(out, place), checksums);
        }
    }

    /** Neighbouring blocks of a page were overwritten where they are. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Overwrite(long page, int first, int[] checksums) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            writeChecksums(Fields.writePlace(out.writeByte(CHECKSUMS), page).writeByte(first), checksums);
        }
    }

    /** Neighbouring blocks of a page lose their places, and become holes or poisoned. */
    record Clear(long page, int first, int count, boolean poisoned) implements NodeChange {
        @Override
        public void write(ByteBuf out) {
            Fields.writePlace(out.writeByte(CLEAR), page).writeByte(first);
            out.writeByte(count - 1).writeBoolean(poisoned);
        }
    }

    private static void writeChecksums(ByteBuf out, int[] checksums) {
        out.writeByte(checksums.length - 1);
        for (int checksum : checksums) {
            out.writeInt(checksum);
        }
    }

    private static int[] readChecksums(ByteBuf in) {
        int[] checksums = new int[in.readUnsignedByte() + 1];
        Arrays.setAll(checksums, _ -> in.readInt());
        return checksums;
    }

    static NodeChange read(int type, ByteBuf in) throws Refusal {
        return switch (type) {
            case COPY -> new Copy(Fields.readOneOf(in, NodeKind.values()), NodeRef.read(in), NodeRef.read(in));
            case LINK ->
                new Link(Fields.readPlace(in), in.readUnsignedByte(), NodeRef.read(in), in.readUnsignedShort());
            case ROOT -> new SetRoot(in.readInt(), NodeRef.read(in), in.readUnsignedByte());
            case PLACE ->
                new Place(Fields.readPlace(in), in.readUnsignedByte(), Fields.readPlace(in), readChecksums(in));
            case CHECKSUMS -> new Overwrite(Fields.readPlace(in), in.readUnsignedByte(), readChecksums(in));
            case CLEAR ->
                new Clear(Fields.readPlace(in), in.readUnsignedByte(), in.readUnsignedByte() + 1, in.readBoolean());
            default -> throw Refusal.damaged("its log has a record of unknown type " + type);
        };
    }
}
