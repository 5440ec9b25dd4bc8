package io.stowage.store;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.stowage.store.checksums.BlockChecksums;
import io.stowage.store.checksums.Checksums;
import io.stowage.store.format.ExtentLayout;
import io.stowage.store.format.ExtentSuperblock;
import io.stowage.store.format.Fields;
import io.stowage.store.format.RootSector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes a pool of format 1 on any disk, in the order in which release 0.1.0 did. Changes to blocks reach the tables and
 * the log with {@link #commit}; all other changes commit at once. Without {@link #close}, the pool is left open.
 */
public final class Format1Writer {
    private static final int NONE = -1;
    private static final int SECTOR_BYTES = 512;
    private static final int FRAME_PAYLOAD_BYTES = 4072;

    /** A disk whose calls block. Buffers are lent. */
    public interface Medium {
        void write(long position, ByteBuf blocks);

        ByteBuf readBlock(long position);

        void flush();
    }

    private enum Type {
        CREATE,
        DELETE,
        LABEL,
        FLAGS,
        GROW,
        SHARE,
        MAP,
        RELEASE,
        MARK,
        UNMARK,
        FINE_MARKS,
        COLUMNS
    }

    public static final class Replica {
        private final int serial;
        private final UUID id;
        private final UUID volumeId;
        private final BitSet regions = new BitSet();
        private final RoaringBitmap marks = new RoaringBitmap();
        private List<Replica> family = new ArrayList<>(List.of(this));
        private int[] extents = {};
        private long sizeBytes;
        private byte[] label = {};
        private int flags;

        private Replica(int serial, UUID id, UUID volumeId) {
            this.serial = serial;
            this.id = id;
            this.volumeId = volumeId;
        }

        private int extentAt(int index) {
            return index < extents.length ? extents[index] : NONE;
        }
    }

    private record Fresh(Replica owner, int index) {}

    private record InFlight(int extent, int block, int checksum) {}

    private final Medium disk;
    private final ExtentLayout layout;
    private final RandomGenerator random;
    private final List<Replica> replicas = new ArrayList<>();
    private final int[] tags;
    private final int[] references;
    private final Map<Integer, int[]> tables = new HashMap<>();
    private final TreeSet<Integer> dirty = new TreeSet<>();
    private final Map<Integer, Fresh> fresh = new TreeMap<>();
    private final List<Integer> released = new ArrayList<>();
    private final List<InFlight> inFlight = new ArrayList<>();
    private ExtentSuperblock root;
    private int frames;
    private int commits;
    private int lastSerial;
    private int cursor;
    private int usedCount;

    public Format1Writer(Medium disk, ExtentLayout layout, RandomGenerator random) {
        this.disk = disk;
        this.layout = layout;
        this.random = random;
        tags = new int[layout.extentCount()];
        references = new int[layout.extentCount()];
        UUID poolId = new UUID(random.nextLong(), random.nextLong() | Long.MIN_VALUE);
        root = new ExtentSuperblock(poolId, layout, 0, 0, 0, random.nextLong() | 1);
        checkpoint();
    }

    /** The layout that release 0.1.0 gave a disk of that size. */
    public static ExtentLayout releasedLayout(long diskBytes) {
        int extentBlocks = 256;
        while (diskBytes / BLOCK_BYTES / extentBlocks > 1 << 20 && extentBlocks < 16_384) {
            extentBlocks *= 2;
        }
        int logFrames = Math.clamp(diskBytes / 256 / BLOCK_BYTES, 512, 1 << 15);
        for (int count = (int) Math.min(1 << 21, diskBytes / BLOCK_BYTES / extentBlocks); ; count--) {
            ExtentLayout layout = new ExtentLayout(diskBytes, extentBlocks, 1024, logFrames, count);
            if (layout.neededBytes() <= diskBytes) {
                return layout;
            }
        }
    }

    public UUID poolId() {
        return root.poolId();
    }

    /** With the two that 0.1.0 kept for unmaps. */
    public int freeExtents() {
        return references.length - usedCount;
    }

    /** The extents that some replica has now. */
    public BitSet mappedExtents() {
        BitSet mapped = new BitSet();
        replicas.forEach(replica ->
                Arrays.stream(replica.extents).filter(extent -> extent != NONE).forEach(mapped::set));
        return mapped;
    }

    /** Whether the replica has an extent at that index that no other has. */
    public boolean owns(Replica replica, int index) {
        return replica.extents[index] != NONE && references[replica.extents[index]] == 1;
    }

    /** Without a source, the replica is blank. */
    public Replica create(UUID id, UUID volumeId, long sizeBytes, Replica source) {
        commit();
        Replica replica = new Replica(++lastSerial, id, volumeId);
        if (source != null) {
            replica.family = source.family;
            replica.family.add(replica.family.indexOf(source) + 1, replica);
            replica.extents = source.extents;
            Arrays.stream(source.extents).filter(extent -> extent != NONE).forEach(extent -> references[extent]++);
        }
        resize(replica, sizeBytes);
        replicas.add(replica);
        log(writeReplica(Unpooled.buffer(), replica, source));
        return replica;
    }

    private void resize(Replica replica, long sizeBytes) {
        int[] extents = new int[layout.extentsIn(sizeBytes)];
        Arrays.setAll(extents, replica::extentAt);
        replica.extents = extents;
        replica.sizeBytes = sizeBytes;
    }

    public void delete(Replica replica) {
        commit();
        replicas.remove(replica);
        replica.family.remove(replica);
        Arrays.stream(replica.extents).filter(extent -> extent != NONE).forEach(this::drop);
        log(record(Type.DELETE, replica));
    }

    public void grow(Replica replica, long sizeBytes) {
        commit();
        resize(replica, sizeBytes);
        log(record(Type.GROW, replica).writeLong(sizeBytes));
    }

    public void label(Replica replica, byte[] label, int flags) {
        commit();
        replica.label = label;
        replica.flags = flags;
        log(writeLabel(Unpooled.buffer(), replica));
    }

    /** Comes before a change to these granules. */
    public void mark(Replica replica, RoaringBitmap granules) {
        BitSet added = new BitSet();
        granules.forEach((int granule) -> added.set(granule / layout.regionGranules()));
        added.andNot(replica.regions);
        if (!added.isEmpty()) {
            commit();
            replica.regions.or(added);
            log(writeRegions(record(Type.MARK, replica), added));
        }
        replica.marks.or(granules);
    }

    public void clearMarks(Replica replica) {
        commit();
        if (!replica.regions.isEmpty()) {
            ByteBuf unmark = writeRegions(record(Type.UNMARK, replica), replica.regions);
            replica.regions.clear();
            replica.marks.clear();
            log(unmark);
        }
    }

    /** Writes one block. Unless the replica {@link #owns} the extent, one must be free. */
    public void write(Replica replica, long block, ByteBuf data) {
        set(replica, block, BlockChecksums.of(data, 0, 1)[0]);
        disk.write(position(replica, block), data);
    }

    /** Begins a write of one block in an extent that the replica {@link #owns}, and never ends it. */
    public void beginWrite(Replica replica, long block, ByteBuf data, boolean lands) {
        int extent = replica.extents[(int) (block / layout.extentBlocks())];
        dirty.add(extent);
        inFlight.add(new InFlight(extent, (int) (block % layout.extentBlocks()), BlockChecksums.of(data, 0, 1)[0]));
        if (lands) {
            disk.write(position(replica, block), data);
        }
    }

    /** Sets a block's entry, to make it a hole or poisoned. Takes an extent as {@link #write} does. */
    public void set(Replica replica, long block, int entry) {
        int index = (int) (block / layout.extentBlocks());
        if (!owns(replica, index)) {
            int shared = replica.extents[index];
            int[] table = shared == NONE
                    ? new int[layout.extentBlocks()]
                    : tables.get(shared).clone();
            int extent = allocate(replica, index);
            for (int i = 0; i < table.length; i++) {
                if (BlockChecksums.isOfData(table[i])) {
                    ByteBuf data = disk.readBlock((layout.dataPlace(shared) + i) * BLOCK_BYTES);
                    disk.write((layout.dataPlace(extent) + i) * BLOCK_BYTES, data);
                }
            }
            tables.put(extent, table);
        }
        tables.get(replica.extents[index])[(int) (block % layout.extentBlocks())] = entry;
        dirty.add(replica.extents[index]);
    }

    /**
     * Maps a free extent and writes nothing to it or its table, so that a huge pool stays sparse. Its blocks read as
     * bad, and must not be changed here.
     */
    public int allocate(Replica replica, int index) {
        ReplicaModel.require(freeExtents() > 0, "The pool of format 1 is full");
        while (references[cursor] > 0) {
            cursor = (cursor + 1) % references.length;
        }
        references[cursor] = 1;
        usedCount++;
        tags[cursor] = random.nextInt();
        if (replica.extents[index] != NONE) {
            released.add(replica.extents[index]);
        }
        replica.extents[index] = cursor;
        fresh.put(cursor, new Fresh(replica, index));
        return cursor;
    }

    /** Makes a whole extent a hole. */
    public void release(Replica replica, int index) {
        commit();
        if (replica.extents[index] != NONE) {
            drop(replica.extents[index]);
            replica.extents[index] = NONE;
            log(record(Type.RELEASE, replica).writeInt(index));
        }
    }

    private void drop(int extent) {
        usedCount -= --references[extent] == 0 ? 1 : 0;
    }

    private long position(Replica replica, long block) {
        int extent = replica.extents[(int) (block / layout.extentBlocks())];
        return (layout.dataPlace(extent) + block % layout.extentBlocks()) * BLOCK_BYTES;
    }

    public void commit() {
        if (dirty.isEmpty() && fresh.isEmpty()) {
            return;
        }
        commits++;
        dirty.stream().filter(fresh::containsKey).forEach(this::writeTable);
        disk.flush();
        dirty.stream().filter(extent -> !fresh.containsKey(extent)).forEach(this::writeTable);
        ByteBuf maps = Unpooled.buffer();
        fresh.forEach((extent, at) -> start(maps, Type.MAP, at.owner)
                .writeInt(at.index)
                .writeInt(extent)
                .writeInt(tags[extent]));
        log(maps);
        released.forEach(this::drop);
        released.clear();
        dirty.clear();
        fresh.clear();
    }

    private void writeTable(int extent) {
        ByteBuf table = zeros(layout.tableBlocks());
        int sectors = table.capacity() / SECTOR_BYTES;
        int entries = layout.extentBlocks() / sectors;
        for (int sector = 0; sector < sectors; sector++) {
            ByteBuf out = table.slice(sector * SECTOR_BYTES, SECTOR_BYTES).clear();
            out.writeLong(poolId().getLeastSignificantBits()).writeInt(extent).writeInt(tags[extent]);
            out.writeInt(sector).writeLong(root.sequence()).writeLong(commits);
            Arrays.stream(tables.get(extent), sector * entries, (sector + 1) * entries)
                    .forEach(out::writeInt);
            Checksums.put(table, sector * SECTOR_BYTES, SECTOR_BYTES);
        }
        disk.write(layout.tablePlace(0, extent) * BLOCK_BYTES, table);
        disk.write(layout.tablePlace(1, extent) * BLOCK_BYTES, table);
    }

    private void log(ByteBuf batch) {
        if (frames + Math.ceilDiv(batch.writerIndex(), FRAME_PAYLOAD_BYTES) > layout.logFrames()) {
            writeCheckpoint(root.session());
        } else {
            writeFrames(batch);
        }
    }

    private void writeFrames(ByteBuf batch) {
        int batchStart = frames;
        for (; batch.isReadable(); frames++) {
            ByteBuf frame = zeros(1);
            ByteBuf out = frame.slice().clear().writeLong(root.logId());
            out.writeInt(frames).writeInt(batchStart).writeInt(batch.writerIndex());
            out.writeBytes(batch, Math.min(FRAME_PAYLOAD_BYTES, batch.readableBytes()));
            Checksums.put(frame, 0, BLOCK_BYTES);
            disk.write((layout.logPlace(0, root.log()) + frames) * BLOCK_BYTES, frame);
            disk.write((layout.logPlace(1, root.log()) + frames) * BLOCK_BYTES, frame);
        }
        disk.flush();
    }

    public void checkpoint() {
        commit();
        writeCheckpoint(root.session());
    }

    public void close() {
        commit();
        writeCheckpoint(ExtentSuperblock.CLOSED);
    }

    private void writeCheckpoint(long session) {
        ByteBuf out = Unpooled.buffer();
        replicas.stream().map(replica -> replica.family).distinct().forEach(family -> writeFamily(out, family));
        for (Replica replica : session == ExtentSuperblock.CLOSED ? replicas : List.<Replica>of()) {
            replica.regions.stream().forEach(region -> {
                start(out, Type.FINE_MARKS, replica).writeInt(region);
                Arrays.stream(fineMarks(replica, region)).forEach(out::writeLong);
            });
        }
        int count = Math.ceilDiv(out.writerIndex(), FRAME_PAYLOAD_BYTES);
        root = new ExtentSuperblock(poolId(), layout, root.sequence() + 1, random.nextLong(), count, session);
        frames = 0;
        writeFrames(out);
        for (int copy = 0; copy < 2; copy++) {
            ByteBuf block = zeros(1);
            RootSector.encode(root, block);
            disk.write(RootSector.position(copy, layout.poolBytes()), block);
            disk.flush();
        }
    }

    private void writeFamily(ByteBuf out, List<Replica> family) {
        int indexes = 0;
        for (int rank = 0; rank < family.size(); rank++) {
            Replica member = family.get(rank);
            writeReplica(out, member, rank == 0 ? null : family.get(rank - 1));
            if (!member.regions.isEmpty()) {
                writeRegions(start(out, Type.MARK, member), member.regions);
            }
            indexes = Math.max(indexes, member.extents.length);
        }
        ByteBuf columns = Unpooled.buffer();
        int count = 0;
        for (int index = 0; index < indexes; index++) {
            ByteBuf runs = Unpooled.buffer();
            for (int rank = 0, before = NONE; rank < family.size(); rank++) {
                int extent = family.get(rank).extentAt(index);
                if (extent != before) {
                    runs.writeShort(rank).writeInt(extent).writeInt(extent == NONE ? 0 : tags[extent]);
                }
                before = extent;
            }
            if (runs.isReadable()) {
                columns.writeInt(index).writeShort(runs.readableBytes() / 10).writeBytes(runs);
                count++;
            }
        }
        start(out, Type.COLUMNS, family.getFirst()).writeInt(count).writeBytes(columns);
    }

    private static ByteBuf writeReplica(ByteBuf out, Replica replica, Replica source) {
        Fields.writeUuid(Fields.writeUuid(start(out, Type.CREATE, replica), replica.id), replica.volumeId);
        writeLabel(out.writeLong(replica.sizeBytes), replica);
        return source == null ? out : start(out, Type.SHARE, replica).writeInt(source.serial);
    }

    private static ByteBuf writeLabel(ByteBuf out, Replica replica) {
        start(out, Type.LABEL, replica).writeInt(replica.label.length).writeBytes(replica.label);
        return start(out, Type.FLAGS, replica).writeInt(replica.flags);
    }

    private static ByteBuf writeRegions(ByteBuf out, BitSet regions) {
        int first = regions.nextSetBit(0);
        byte[] bits = regions.get(first, regions.length()).toByteArray();
        return out.writeInt(first).writeInt(bits.length).writeBytes(bits);
    }

    private long[] fineMarks(Replica replica, int region) {
        long[] words = new long[Math.ceilDiv(layout.regionGranules(), Long.SIZE)];
        for (int granule = 0; granule < layout.regionGranules(); granule++) {
            if (replica.marks.contains(region * layout.regionGranules() + granule)) {
                words[granule / Long.SIZE] |= 1L << granule;
            }
        }
        return words;
    }

    /** The scratch file that the process would leave if it were killed now, or during its next commit. */
    public byte[] scratch(UUID bootId) {
        int pageBytes = 32 + layout.extentBlocks() * Integer.BYTES;
        int writeBytes = 16 + Math.min(layout.extentBlocks(), 258) * Integer.BYTES;
        int markBytes = 16 + Math.ceilDiv(layout.regionGranules(), Long.SIZE) * Long.BYTES;
        int pages = dirty.size() + 4;
        int writes = inFlight.size() + 1;
        int marks = replicas.stream()
                .mapToInt(replica -> replica.regions.cardinality())
                .sum();
        int writesAt = 64 + pages * pageBytes;
        ByteBuffer out = ByteBuffer.allocate(writesAt + writes * writeBytes + marks * markBytes)
                .order(ByteOrder.nativeOrder());
        out.putLong(0x53544F57_53435200L).putInt(1).putInt(pages).putInt(writes).putInt(marks);
        out.putLong(bootId.getMostSignificantBits()).putLong(bootId.getLeastSignificantBits());
        out.putLong(root.session()).putLong(root.sequence() << 16 | frames).putLong(0);
        for (int extent : dirty) {
            Fresh at = fresh.get(extent);
            out.putInt(at == null ? 1 : 2).putInt(extent).putInt(tags[extent]);
            out.putInt(at == null ? 0 : at.owner.serial).putInt(at == null ? 0 : at.index);
            Arrays.stream(tables.get(extent)).forEach(out.putInt(0).putLong(0)::putInt);
        }
        for (int slot = 0; slot < inFlight.size(); slot++) {
            InFlight write = inFlight.get(slot);
            out.position(writesAt + slot * writeBytes).putInt(1).putInt(write.extent);
            out.putInt(write.block).putInt(0).putInt(write.checksum);
        }
        out.position(writesAt + writes * writeBytes);
        replicas.forEach(replica -> replica.regions.stream().forEach(region -> {
            out.putInt(1).putInt(replica.serial).putInt(region).putInt(0);
            Arrays.stream(fineMarks(replica, region)).forEach(out::putLong);
        }));
        return out.array();
    }

    private static ByteBuf record(Type type, Replica replica) {
        return start(Unpooled.buffer(), type, replica);
    }

    @SuppressWarnings("EnumOrdinal") // The types stand in the order of their numbers, which never change.
    private static ByteBuf start(ByteBuf out, Type type, Replica replica) {
        return out.writeByte(type.ordinal() + 1).writeInt(replica.serial);
    }

    private static ByteBuf zeros(int blocks) {
        return Unpooled.wrappedBuffer(new byte[blocks * BLOCK_BYTES]);
    }
}
