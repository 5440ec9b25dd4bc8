package io.stowage.backup.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Preconditions;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Says for each block of a page which pack holds it, if any. Not thread-safe.
 *
 * <p>The bytes: the number of packs (4); for each its owner (19), its hash (32) and how many blocks it has (2); and for each
 * block the number of its pack from 1, or 0 for zeros (2).
 */
public final class PageIndex {
    private static final int PACKS_MAX = Character.MAX_VALUE;
    private static final int OWNER_BYTES = 19;
    private static final int HASH_BYTES = 32;
    private static final int ENTRY_BYTES = OWNER_BYTES + HASH_BYTES + Character.BYTES;
    public static final int BYTES_MAX =
            Integer.BYTES + PACKS_MAX * ENTRY_BYTES + Layout.PAGE_CHUNKS_MAX * Character.BYTES;

    /**
     * One pack of the page.
     *
     * @param storedBlocks how many blocks the pack has
     * @param live those that the page still takes from it
     */
    public record Entry(Blob pack, int storedBlocks, RoaringBitmap live) {}

    private final List<Entry> entries = new ArrayList<>();

    /** Oldest first. No block is live in two of them, and each has a live block. */
    public List<Entry> entries() {
        return Collections.unmodifiableList(entries);
    }

    public RoaringBitmap blocks() {
        return RoaringBitmap.or(entries.stream().map(Entry::live).iterator());
    }

    /** The index must not have any of the entry's blocks. */
    public void add(Entry entry) {
        entries.add(entry);
    }

    public void remove(RoaringBitmap blocks) {
        entries.forEach(entry -> entry.live.andNot(blocks));
        entries.removeIf(entry -> entry.live.isEmpty());
    }

    public byte[] encode(int pageBlocks) {
        Preconditions.checkState(entries.size() <= PACKS_MAX, "repacking bounds a page's packs");
        ByteBuffer out = ByteBuffer.allocate(
                        Integer.BYTES + entries.size() * ENTRY_BYTES + pageBlocks * Character.BYTES)
                .putInt(entries.size());
        for (Entry entry : entries) {
            out.put(entry.pack.owner().getBytes(ISO_8859_1))
                    .put(HexFormat.of().parseHex(entry.pack.hash()))
                    .putChar((char) entry.storedBlocks);
        }
        int start = out.position();
        for (int i = 0; i < entries.size(); i++) {
            char number = (char) (i + 1);
            entries.get(i).live.forEach((int block) -> out.putChar(start + block * Character.BYTES, number));
        }
        return out.array();
    }

    /** An index from before the volume grew may have fewer blocks than its page. */
    public static PageIndex decode(byte[] bytes, int pageBlocks) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int count = bytes.length < Integer.BYTES ? -1 : in.getInt();
        require(count >= 0 && count <= PACKS_MAX && count * ENTRY_BYTES <= in.remaining());
        PageIndex index = new PageIndex();
        byte[] owner = new byte[OWNER_BYTES];
        byte[] hash = new byte[HASH_BYTES];
        for (int i = 0; i < count; i++) {
            in.get(owner).get(hash);
            Blob pack = new Blob(new String(owner, ISO_8859_1), HexFormat.of().formatHex(hash));
            require(pack.owner().matches(BackupName.ID));
            index.add(new Entry(pack, in.getChar(), new RoaringBitmap()));
        }
        require(in.remaining() % Character.BYTES == 0 && in.remaining() / Character.BYTES <= pageBlocks);
        for (int block = 0; in.hasRemaining(); block++) {
            int number = in.getChar();
            require(number <= count);
            if (number > 0) {
                index.entries.get(number - 1).live.add(block);
            }
        }
        for (Entry entry : index.entries) {
            require(!entry.live.isEmpty()
                    && entry.live.getCardinality() <= entry.storedBlocks
                    && entry.storedBlocks <= Pack.BLOCKS_MAX);
            entry.live.runOptimize();
        }
        return index;
    }

    private static void require(boolean valid) {
        if (!valid) {
            throw new IllegalArgumentException("is damaged: it is no index of this page");
        }
    }
}
