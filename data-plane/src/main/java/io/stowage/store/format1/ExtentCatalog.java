package io.stowage.store.format1;

import static io.stowage.store.format.Refusal.damagedUnless;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.stowage.store.StoredReplica;
import io.stowage.store.catalog.Catalog;
import io.stowage.store.catalog.CatalogEntry;
import io.stowage.store.catalog.SavedMarks;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.Fields;
import io.stowage.store.format.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The content of a log of format 1, built from its records. It trusts no byte. An index counts extents in a replica. */
final class ExtentCatalog {
    private static final int CREATE = 1;
    private static final int DELETE = 2;
    private static final int LABEL = 3;
    private static final int FLAGS = 4;
    private static final int GROW = 5;
    private static final int SHARE = 6;
    private static final int MAP = 7;
    private static final int RELEASE = 8;
    private static final int MARK = 9;
    private static final int UNMARK = 10;
    private static final int FINE_MARKS = 11;
    private static final int COLUMNS = 12;

    final ExtentLayout layout;

    /** What a clean close or the scratch has left. */
    final List<SavedMarks> savedMarks = new ArrayList<>();

    private final Map<Integer, ExtentReplica> replicas = new LinkedHashMap<>();
    private final Map<ExtentReplica, ExtentFamily> families = new LinkedHashMap<>();
    private final Set<UUID> ids = new HashSet<>();

    /** Drawn anew each time an extent was allocated, so that its last owner's table is never believed. */
    private final int[] tags;

    ExtentCatalog(ExtentLayout layout) {
        this.layout = layout;
        tags = new int[layout.extentCount()];
    }

    Collection<ExtentReplica> replicas() {
        return replicas.values();
    }

    @Nullable
    ExtentReplica find(int serial) {
        return replicas.get(serial);
    }

    List<ExtentFamily> families() {
        return families.values().stream().distinct().toList();
    }

    private ExtentFamily family(ExtentReplica replica) {
        return requireNonNull(families.get(replica));
    }

    int tag(int extent) {
        return tags[extent];
    }

    void map(ExtentReplica replica, int index, int extent, int tag) {
        tags[extent] = tag;
        family(replica).map(replica, index, extent);
    }

    /** The extents that some replica has. Checks what no single record shows. */
    BitSet usedExtents() throws Refusal {
        BitSet used = new BitSet();
        for (ExtentFamily family : families()) {
            for (long index = family.columns.nextIndex(0);
                    index >= 0;
                    index = family.columns.nextIndex((int) index + 1)) {
                List<Column.Run> runs = family.columns.get((int) index).runs;
                for (Column.Run run : runs) {
                    damagedUnless(
                            run.extent() == IntMap.NONE || !used.get(run.extent()),
                            "an extent is in two unrelated places");
                }
                for (Column.Run run : runs) {
                    if (run.extent() != IntMap.NONE) {
                        used.set(run.extent());
                    }
                }
            }
        }
        return used;
    }

    void apply(ByteBuf batch) throws Refusal {
        try {
            while (batch.isReadable()) {
                int type = batch.readUnsignedByte();
                int serial = batch.readInt();
                if (type == CREATE) {
                    create(serial, batch);
                } else {
                    change(type, existing(serial), batch);
                }
            }
        } catch (IndexOutOfBoundsException _) {
            throw Refusal.damaged("a record of its log is cut short");
        }
    }

    private void create(int serial, ByteBuf in) throws Refusal {
        ExtentReplica replica = new ExtentReplica(serial, Fields.readUuid(in), Fields.readUuid(in), in.readLong());
        damagedUnless(serial >= 0 && find(serial) == null && ids.add(replica.id), "a replica is created twice");
        damagedUnless(CatalogEntry.isValidSize(replica.sizeBytes()), "a replica has an impossible size");
        damagedUnless(ids.size() <= Catalog.REPLICAS_MAX, "it has too many replicas");
        replicas.put(serial, replica);
        families.put(replica, new ExtentFamily(replica));
    }

    private void change(int type, ExtentReplica replica, ByteBuf in) throws Refusal {
        switch (type) {
            case DELETE -> {
                family(replica).remove(replica);
                families.remove(replica);
                replicas.remove(replica.serial);
                ids.remove(replica.id);
            }
            case LABEL -> replica.label(Fields.readBytes(in, StoredReplica.LABEL_BYTES_MAX));
            case FLAGS -> replica.flags(Fields.readBelow(in, CatalogEntry.ALL_FLAGS + 1, "flag"));
            case GROW -> {
                long size = in.readLong();
                damagedUnless(
                        CatalogEntry.isValidSize(size) && size >= replica.sizeBytes(),
                        "a replica has an impossible size");
                replica.sizeBytes(size);
            }
            case SHARE -> share(replica, existing(in.readInt()));
            case MAP -> map(replica, index(replica, in), extent(in), in.readInt());
            case RELEASE -> family(replica).map(replica, index(replica, in), IntMap.NONE);
            case COLUMNS -> columns(family(replica), in);
            case MARK -> replica.regions.or(regions(replica, in));
            case UNMARK -> replica.regions.andNot(regions(replica, in));
            case FINE_MARKS -> {
                int region = Fields.readBelow(in, layout.regionsIn(replica.sizeBytes()), "region");
                long[] words = new long[Math.ceilDiv(layout.regionGranules(), Long.SIZE)];
                Arrays.setAll(words, _ -> in.readLong());
                savedMarks.add(new SavedMarks(replica.serial, region, BitSet.valueOf(words)));
            }
            default -> throw Refusal.damaged("its log has a record of unknown type " + type);
        }
    }

    private void share(ExtentReplica replica, ExtentReplica source) throws Refusal {
        boolean blank =
                family(replica).members.size() == 1 && family(replica).columns.count() == 0;
        // A checkpoint links a family before it gives the maps, and there a small snapshot follows its grown volume.
        boolean fits = replica.sizeBytes() >= source.sizeBytes()
                || family(source).columns.count() == 0;
        damagedUnless(blank && fits && replica.serial != source.serial, "a shared map does not fit");
        family(source).addAfter(source, replica);
        families.put(replica, family(source));
    }

    private void columns(ExtentFamily family, ByteBuf in) throws Refusal {
        int[] indexLimits = family.members.stream()
                .mapToInt(member -> layout.extentsIn(member.sizeBytes()))
                .toArray();
        int withinAll = Arrays.stream(indexLimits).min().orElseThrow();
        for (int count = Fields.readBelow(in, Integer.MAX_VALUE, "count"); count > 0; count--) {
            int index = Fields.readBelow(in, layout.extentsIn(StoredReplica.SIZE_BYTES_MAX), "offset");
            Column column = column(in, indexLimits.length);
            for (int i = 0; index >= withinAll && i < column.runs.size(); i++) {
                Column.Run run = column.runs.get(i);
                for (int rank = run.rank();
                        run.extent() != IntMap.NONE && rank < column.endOf(i, indexLimits.length);
                        rank++) {
                    damagedUnless(index < indexLimits[rank], "its log has an impossible offset");
                }
            }
            family.columns.put(index, column);
        }
    }

    private Column column(ByteBuf in, int members) throws Refusal {
        Column column = new Column();
        int lastRank = -1;
        for (int count = in.readUnsignedShort(); count > 0; count--) {
            int rank = in.readUnsignedShort();
            damagedUnless(rank > lastRank && rank < members, "its log has an impossible rank");
            lastRank = rank;
            if (in.getInt(in.readerIndex()) == IntMap.NONE) {
                in.skipBytes(2 * Integer.BYTES);
                column.add(rank, IntMap.NONE);
            } else {
                int extent = extent(in);
                tags[extent] = in.readInt();
                column.add(rank, extent);
            }
        }
        return column;
    }

    private RoaringBitmap regions(ExtentReplica replica, ByteBuf in) throws Refusal {
        RoaringBitmap regions = Fields.readNumbers(in);
        damagedUnless(
                regions.isEmpty() || regions.last() < layout.regionsIn(replica.sizeBytes()),
                "its log has an impossible region");
        return regions;
    }

    private ExtentReplica existing(int serial) throws Refusal {
        ExtentReplica replica = find(serial);
        if (replica == null) {
            throw Refusal.damaged("its log names a replica that does not exist");
        }
        return replica;
    }

    private int extent(ByteBuf in) throws Refusal {
        return Fields.readBelow(in, layout.extentCount(), "extent");
    }

    private int index(ExtentReplica replica, ByteBuf in) throws Refusal {
        return Fields.readBelow(in, layout.extentsIn(replica.sizeBytes()), "offset");
    }
}
