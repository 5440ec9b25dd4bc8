package io.stowage.backup;

import com.google.common.io.ByteSource;
import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Compression;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.backup.format.Pack;
import io.stowage.backup.format.PackBuilder;
import io.stowage.backup.format.PageIndex;
import io.stowage.backup.format.Seal;
import io.stowage.replica.ByteRange;
import io.stowage.replica.ChangeList;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Writes the packs and indexes of one backup. */
final class PageWriter {
    /** A longer run of changed blocks may be a trim, so it is worth asking which of them hold data. */
    private static final long RUN_READ_BLINDLY_BYTES_MAX = 1 << 20;

    /** A volume has at least this many packs, so that repacking one is a small step. */
    private static final int PACKS_PER_VOLUME_MIN = 16;

    private static final int PACK_BLOCKS_MIN = 4;

    private final Repository repository;
    private final BackupName name;
    private final Layout layout;
    private final Seal seal;
    private final SnapshotContent snapshot;
    private final CopyProgress progress;
    private final int packBlocks;

    PageWriter(
            Repository repository,
            BackupName name,
            Layout layout,
            Seal seal,
            SnapshotContent snapshot,
            CopyProgress progress) {
        this.repository = repository;
        this.name = name;
        this.layout = layout;
        this.seal = seal;
        this.snapshot = snapshot;
        this.progress = progress;
        packBlocks = Math.clamp(
                layout.sizeBytes() / Layout.BLOCK_BYTES / PACKS_PER_VOLUME_MIN, PACK_BLOCKS_MIN, Pack.BLOCKS_MAX);
    }

    /** Returns the index of each page that holds data. */
    SortedMap<Integer, Blob> writeAll(@Nullable Manifest base) throws IOException {
        // Unchanged pages are visited too, or the new backup would inherit a damaged index.
        SortedSet<Integer> pages =
                new TreeSet<>(base == null ? Set.of() : base.pages().keySet());
        Optional<Set<Integer>> changed =
                base == null ? Optional.empty() : changedPages(base.origin().snapshotId());
        pages.addAll(changed.isPresent() ? changed.get() : changedPages(null).orElseThrow());
        SortedMap<Integer, Blob> indexes = new ConcurrentSkipListMap<>();
        repository.data.each(pages, page -> {
            boolean untouched = changed.isPresent() && !changed.get().contains(page);
            write(new PageBlocks(layout, page), base, untouched).ifPresent(index -> indexes.put(page, index));
        });
        return indexes;
    }

    private Optional<Set<Integer>> changedPages(@Nullable String baseId) throws IOException {
        Set<Integer> pages = new HashSet<>();
        for (long offset = 0; offset < layout.sizeBytes(); ) {
            ChangeList part = snapshot.changes(baseId, new ByteRange(offset, layout.sizeBytes()))
                    .orElse(null);
            if (part == null) {
                return Optional.empty();
            }
            offset = part.reached();
            for (ByteRange range : part.ranges()) {
                int last = layout.pageAt(range.end() - 1);
                IntStream.rangeClosed(layout.pageAt(range.start()), last).forEach(pages::add);
                offset = Math.max(offset, layout.end(last));
            }
        }
        return Optional.of(pages);
    }

    private Optional<Blob> write(PageBlocks page, @Nullable Manifest base, boolean untouched) throws IOException {
        PageIndex index = base == null ? new PageIndex() : new PackPages(repository, base).index(page.page());
        Change change = untouched ? new Change(new RoaringBitmap(), new RoaringBitmap()) : changeOf(page, base, index);
        index.remove(change.blocks);
        RoaringBitmap moved =
                Repacking.choose(index, change.blocks.getCardinality(), change.withData.getCardinality(), packBlocks);
        if (base != null && change.blocks.isEmpty() && moved.isEmpty()) {
            return Optional.ofNullable(base.pages().get(page.page()));
        }
        index.remove(moved);
        // What an earlier attempt has sent.
        Set<String> arrived = Set.copyOf(repository.store.list(name.series().directory(page.page(), name.id())));
        List<RoaringBitmap> groups = PageBlocks.split(RoaringBitmap.or(change.withData, moved), packBlocks);
        repository
                .data
                .map(groups, group -> writePack(page, group, arrived))
                .forEach(entry -> entry.ifPresent(index::add));
        return index.entries().isEmpty() ? Optional.empty() : Optional.of(writeIndex(page.page(), index));
    }

    /** The blocks that differ from the base, and those of them that may not be zeros. */
    private record Change(RoaringBitmap blocks, RoaringBitmap withData) {}

    private Change changeOf(PageBlocks page, @Nullable Manifest base, PageIndex index) throws IOException {
        Optional<RoaringBitmap> known =
                base == null ? Optional.empty() : list(base.origin().snapshotId(), page, page.whole());
        if (known.isPresent()) {
            RoaringBitmap withData = known.get().clone();
            for (RoaringBitmap part : PageBlocks.split(known.get(), PageBlocks.RANGES_MAX)) {
                withData.andNot(holesInLongRuns(page, part));
            }
            return new Change(known.get(), withData);
        }
        RoaringBitmap allocated = list(null, page, page.whole()).orElseThrow();
        RoaringBitmap same = base == null
                ? new RoaringBitmap()
                : sameAsInBase(new PackPages(repository, base), page, index, allocated);
        return new Change(
                RoaringBitmap.andNot(RoaringBitmap.or(allocated, index.blocks()), same),
                RoaringBitmap.andNot(allocated, same));
    }

    private RoaringBitmap holesInLongRuns(PageBlocks page, RoaringBitmap blocks) throws IOException {
        RoaringBitmap holes = new RoaringBitmap();
        for (ByteRange run : page.ranges(blocks)) {
            if (run.length() > RUN_READ_BLINDLY_BYTES_MAX) {
                page.add(run, holes);
                holes.andNot(list(null, page, run).orElseThrow());
            }
        }
        return holes;
    }

    /** Without the base's snapshot, only the hashes in its packs tell what has changed. */
    private RoaringBitmap sameAsInBase(PackPages base, PageBlocks page, PageIndex index, RoaringBitmap allocated)
            throws IOException {
        List<RoaringBitmap> same = repository.data.map(index.entries(), entry -> {
            RoaringBitmap among = RoaringBitmap.and(entry.live(), allocated);
            return RoaringBitmap.andNot(
                    among, base.differing(page.page(), entry, among, ranges -> Optional.of(read(ranges))));
        });
        return RoaringBitmap.or(same.iterator());
    }

    private Optional<RoaringBitmap> list(@Nullable String baseId, PageBlocks page, ByteRange within)
            throws IOException {
        RoaringBitmap blocks = new RoaringBitmap();
        for (long offset = within.start(); offset < within.end(); ) {
            ChangeList part = snapshot.changes(baseId, new ByteRange(offset, within.end()))
                    .orElse(null);
            if (part == null) {
                return Optional.empty();
            }
            part.ranges().forEach(range -> page.add(range, blocks));
            offset = part.reached();
        }
        return Optional.of(blocks);
    }

    /** Empty if all the blocks are zeros. */
    private Optional<PageIndex.Entry> writePack(PageBlocks page, RoaringBitmap blocks, Set<String> arrived)
            throws IOException {
        byte[] workspace = repository.workspaces.take(PackBuilder.workspaceBytes(blocks.getCardinality()));
        PackBuilder pack = new PackBuilder(seal, blocks.getCardinality(), workspace);
        RoaringBitmap stored = new RoaringBitmap();
        for (RoaringBitmap part : PageBlocks.split(blocks, Pack.FRAME_BLOCKS)) {
            byte[] data = read(page.ranges(part));
            int offset = 0;
            for (int block : part.toArray()) {
                if (!PageBlocks.isZeros(data, offset)) {
                    pack.add(block, data, offset);
                    stored.add(block);
                }
                offset += Layout.BLOCK_BYTES;
            }
        }
        if (stored.isEmpty()) {
            repository.workspaces.giveBack(workspace);
            return Optional.empty();
        }
        Blob blob = new Blob(name.id(), pack.hash());
        String key = name.series().dataKey(page.page(), blob);
        if (!arrived.contains(key)) {
            upload(key, pack.finish(key));
        }
        // Not after a failure, when the store may still be reading it.
        repository.workspaces.giveBack(workspace);
        stored.runOptimize();
        return Optional.of(new PageIndex.Entry(blob, stored.getCardinality(), stored));
    }

    private Blob writeIndex(int page, PageIndex index) throws IOException {
        byte[] content = index.encode(layout.chunksIn(page));
        Blob blob = new Blob(name.id(), seal.hash(content));
        String key = name.series().indexKey(page, blob);
        upload(key, ByteSource.wrap(seal.seal(key, 0, Compression.compress(content))));
        return blob;
    }

    private byte[] read(List<ByteRange> ranges) throws IOException {
        byte[] data = snapshot.read(ranges);
        progress.addExamined(data.length);
        return data;
    }

    private void upload(String key, ByteSource content) throws IOException {
        repository.store.put(key, content);
        progress.addTransferred(content.size());
    }
}
