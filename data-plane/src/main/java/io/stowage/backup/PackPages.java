package io.stowage.backup;

import com.google.common.base.Preconditions;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Compression;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Pack;
import io.stowage.backup.format.PackTable;
import io.stowage.backup.format.PageIndex;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads format 2, in which a page's blocks lie in packs. */
record PackPages(Repository repository, Manifest manifest) implements Pages {
    /** Gives the ranges' bytes, one after the other. Empty if they cannot be read. */
    interface Source {
        Optional<byte[]> read(List<ByteRange> ranges) throws IOException;
    }

    @Override
    public Set<String> objects(int page) throws IOException {
        return index(page).entries().stream().map(entry -> key(page, entry)).collect(Collectors.toSet());
    }

    @Override
    public void verify(int page, Set<String> skipped, CopyProgress progress, Consumer<DamagedException> damage)
            throws IOException {
        repository.data.each(index(page).entries(), entry -> {
            try {
                if (!skipped.contains(key(page, entry))) {
                    // Dead blocks are read too, since an older backup that needs them skips this pack.
                    readPack(
                            page,
                            entry,
                            pack -> IntStream.range(0, pack.frames()).forEach(pack::frame));
                    progress.addExamined(bytesOf(entry.live()));
                }
            } catch (DamagedException e) {
                damage.accept(e);
            }
        });
    }

    @Override
    public void restore(int page, VolumeContent volume, @Nullable Manifest base, CopyProgress progress)
            throws IOException {
        PageBlocks blocks = new PageBlocks(manifest.layout(), page);
        PageIndex held = base == null ? null : new PackPages(repository, base).indexIfSound(page);
        PageIndex index = index(page);
        if (held == null && index.entries().isEmpty()) {
            volume.clear(List.of(blocks.whole()));
            return;
        }
        RoaringBitmap holes = RoaringBitmap.andNot(held == null ? blocks.all() : held.blocks(), index.blocks());
        for (RoaringBitmap part : PageBlocks.split(holes, PageBlocks.RANGES_MAX)) {
            volume.clear(blocks.ranges(part));
        }
        Map<Blob, RoaringBitmap> heldByPack = new HashMap<>();
        if (held != null) {
            held.entries().forEach(entry -> heldByPack.put(entry.pack(), entry.live()));
        }
        repository.data.each(index.entries(), entry -> {
            RoaringBitmap wanted =
                    RoaringBitmap.andNot(entry.live(), heldByPack.getOrDefault(entry.pack(), new RoaringBitmap()));
            RoaringBitmap missing = wanted.isEmpty() || isBlank(volume, blocks, wanted.first())
                    ? wanted
                    : differing(page, entry, wanted, volume::read);
            if (!missing.isEmpty()) {
                readPack(page, entry, pack -> write(pack, missing, blocks, volume));
            }
            progress.addTransferred(bytesOf(missing));
            progress.addExamined(bytesOf(wanted));
        });
    }

    /** No block in a pack is zeros. So a new volume is filled without a second request for each pack's table. */
    private static boolean isBlank(VolumeContent volume, PageBlocks blocks, int block) throws IOException {
        return volume.read(blocks.ranges(RoaringBitmap.bitmapOf(block)))
                .filter(data -> PageBlocks.isZeros(data, 0))
                .isPresent();
    }

    /** Those of the pack's given blocks that the source has otherwise. It fetches only the pack's table. */
    RoaringBitmap differing(int page, PageIndex.Entry entry, RoaringBitmap among, Source source) throws IOException {
        String key = key(page, entry);
        PackTable table = DamagedException.parse(
                repository.store,
                key,
                repository.store.getStart(key, Pack.HEAD_BYTES_MAX),
                bytes -> checked(Pack.table(manifest.seal(), key, entry.pack(), ByteBuffer.wrap(bytes)), entry));
        RoaringBitmap differing = among.clone();
        for (RoaringBitmap part : PageBlocks.split(among, Pack.FRAME_BLOCKS)) {
            int[] slots = table.slotsOf(part);
            source.read(new PageBlocks(manifest.layout(), page).ranges(part))
                    .ifPresent(data -> IntStream.range(0, slots.length)
                            .filter(i -> table.matches(slots[i], data, i * Layout.BLOCK_BYTES))
                            .forEach(i -> differing.remove(table.block(slots[i]))));
        }
        return differing;
    }

    private static void write(Pack pack, RoaringBitmap wanted, PageBlocks blocks, VolumeContent volume)
            throws IOException {
        Map<Integer, List<Integer>> slotsByFrame = Arrays.stream(pack.table().slotsOf(wanted))
                .boxed()
                .collect(Collectors.groupingBy(slot -> slot / Pack.FRAME_BLOCKS, TreeMap::new, Collectors.toList()));
        for (Map.Entry<Integer, List<Integer>> frame : slotsByFrame.entrySet()) {
            byte[] data = pack.frame(frame.getKey());
            RoaringBitmap written = new RoaringBitmap();
            int length = 0;
            // Moves the wanted blocks to the front.
            for (int slot : frame.getValue()) {
                System.arraycopy(data, slot % Pack.FRAME_BLOCKS * Layout.BLOCK_BYTES, data, length, Layout.BLOCK_BYTES);
                written.add(pack.table().block(slot));
                length += Layout.BLOCK_BYTES;
            }
            volume.write(blocks.ranges(written), data);
        }
    }

    private void readPack(int page, PageIndex.Entry entry, TransferSlots.Step<Pack> use) throws IOException {
        String key = key(page, entry);
        byte[] workspace = repository.workspaces.take(Pack.bytesMax(entry.storedBlocks()));
        DamagedException.parse(repository.store, key, repository.store.get(key, workspace), bytes -> {
            Pack pack = new Pack(manifest.seal(), key, entry.pack(), bytes);
            checked(pack.table(), entry);
            use.run(pack);
            return pack;
        });
        repository.workspaces.giveBack(workspace);
    }

    private static PackTable checked(PackTable table, PageIndex.Entry entry) {
        Preconditions.checkArgument(
                table.slotsOf(entry.live()).length == entry.live().getCardinality(),
                "is damaged: it lacks blocks that its index names");
        return table;
    }

    private @Nullable PageIndex indexIfSound(int page) throws IOException {
        try {
            return index(page);
        } catch (DamagedException _) {
            return null;
        }
    }

    PageIndex index(int page) throws IOException {
        Blob index = manifest.pages().get(page);
        if (index == null) {
            return new PageIndex();
        }
        String key = manifest.name().series().indexKey(page, index);
        return repository.read(key, Compression.bound(PageIndex.BYTES_MAX), bytes -> {
            byte[] content =
                    Compression.expand(manifest.seal().open(key, 0, ByteBuffer.wrap(bytes)), PageIndex.BYTES_MAX);
            Preconditions.checkArgument(
                    manifest.seal().hash(content).equals(index.hash()), "is damaged: it does not match its name");
            return PageIndex.decode(content, manifest.layout().chunksIn(page));
        });
    }

    private String key(int page, PageIndex.Entry entry) {
        return manifest.name().series().dataKey(page, entry.pack());
    }

    private static long bytesOf(RoaringBitmap blocks) {
        return blocks.getLongCardinality() * Layout.BLOCK_BYTES;
    }
}
