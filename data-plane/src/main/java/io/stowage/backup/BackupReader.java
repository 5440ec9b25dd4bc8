package io.stowage.backup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** Restores or checks one backup. It never writes to the repository. */
public final class BackupReader {
    public static final int PROBLEMS_MAX = 1000;

    private final Repository repository;
    private final Manifest manifest;
    private final Layout layout;
    private final CopyProgress progress;

    public BackupReader(Repository repository, Manifest manifest, CopyProgress progress) {
        this.repository = repository;
        this.manifest = manifest;
        this.layout = manifest.layout;
        this.progress = progress;
    }

    /** Reads every object, and describes those that are damaged, up to about {@link #PROBLEMS_MAX}. */
    public List<String> verify() throws IOException {
        Set<String> problems = new ConcurrentSkipListSet<>();
        for (int page : manifest.pages.keySet()) {
            try {
                ParallelTransfers.each(repository.index(manifest, page).entrySet(), entry -> {
                    try {
                        progress.addExamined(repository.chunk(manifest, page, entry.getKey(), entry.getValue()).length);
                    } catch (DamagedException e) {
                        problems.add(e.getMessage());
                    }
                });
            } catch (DamagedException e) {
                problems.add(e.getMessage());
            }
            if (problems.size() >= PROBLEMS_MAX) {
                break;
            }
        }
        return List.copyOf(problems);
    }

    /**
     * Makes the volume equal to the backup, with zeros after its end, and flushes. After a crash, run it again.
     *
     * @param baseName the backup that the volume held before this restore first ran. Chunks that it shares with this
     *     backup are skipped. Without it, every chunk is compared
     */
    public void restore(VolumeContent volume, Optional<BackupName> baseName) throws IOException {
        long sizeBytes = volume.sizeBytes();
        if (sizeBytes < layout.sizeBytes()) {
            throw new IOException("the volume has " + sizeBytes + " bytes, and the backup needs " + layout.sizeBytes());
        }
        Manifest base = baseName.isPresent() ? usableBase(baseName.get()) : null;
        for (int page = 0; page < layout.pages(); page++) {
            if (base == null || !sameContent(base.pages.get(page), manifest.pages.get(page))) {
                restorePage(volume, page, base == null ? null : indexOf(base, page));
            }
        }
        volume.clear(layout.sizeBytes(), sizeBytes - layout.sizeBytes());
        volume.flush();
    }

    private void restorePage(VolumeContent volume, int page, @Nullable SortedMap<Integer, Blob> baseIndex)
            throws IOException {
        SortedMap<Integer, Blob> index = repository.index(manifest, page);
        List<Map.Entry<Integer, Blob>> differing = new ArrayList<>();
        int gap = 0;
        for (Map.Entry<Integer, Blob> entry : index.entrySet()) {
            clear(volume, page, gap, entry.getKey(), baseIndex);
            gap = entry.getKey() + 1;
            if (baseIndex == null || !sameContent(baseIndex.get(entry.getKey()), entry.getValue())) {
                differing.add(entry);
            }
        }
        clear(volume, page, gap, layout.chunksIn(page), baseIndex);
        ParallelTransfers.each(differing, entry -> {
            long offset = layout.offset(page, entry.getKey());
            int length = layout.length(page, entry.getKey());
            Optional<String> present = volume.read(offset, length).map(Blob::sha256);
            if (!present.equals(Optional.of(entry.getValue().sha256()))) {
                volume.write(offset, repository.chunk(manifest, page, entry.getKey(), entry.getValue()));
                progress.addTransferred(length);
            }
            progress.addExamined(length);
        });
    }

    private void clear(VolumeContent volume, int page, int from, int to, @Nullable SortedMap<Integer, Blob> baseIndex)
            throws IOException {
        if (from < to && (baseIndex == null || !baseIndex.subMap(from, to).isEmpty())) {
            volume.clear(layout.offset(page, from), layout.offset(page, to) - layout.offset(page, from));
        }
    }

    /** Null if the base is pruned, damaged or chunked differently. The restore then compares every chunk. */
    private @Nullable Manifest usableBase(BackupName name) throws IOException {
        try {
            Manifest base = repository.manifest(name);
            return base.layout.sameChunking(layout) ? base : null;
        } catch (DamagedException _) {
            return null;
        }
    }

    private @Nullable SortedMap<Integer, Blob> indexOf(Manifest base, int page) throws IOException {
        try {
            return repository.index(base, page);
        } catch (DamagedException _) {
            return null;
        }
    }

    private static boolean sameContent(@Nullable Blob one, @Nullable Blob other) {
        return Objects.equals(one == null ? null : one.sha256(), other == null ? null : other.sha256());
    }
}
