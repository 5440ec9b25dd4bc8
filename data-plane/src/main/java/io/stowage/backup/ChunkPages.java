package io.stowage.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Preconditions;
import io.stowage.backup.format.Blob;
import io.stowage.backup.format.Compression;
import io.stowage.backup.format.Layout;
import io.stowage.backup.format.Manifest;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads format 1, in which each chunk of 1 MiB is an object. */
record ChunkPages(Repository repository, Manifest manifest) implements Pages {
    @Override
    public Set<String> objects(int page) throws IOException {
        return index(page).values().stream().map(chunk -> key(page, chunk)).collect(Collectors.toSet());
    }

    @Override
    public void verify(int page, Set<String> skipped, CopyProgress progress, Consumer<DamagedException> damage)
            throws IOException {
        repository.data.each(index(page).entrySet(), entry -> {
            try {
                if (!skipped.contains(key(page, entry.getValue()))) {
                    progress.addExamined(chunk(page, entry.getKey(), entry.getValue()).length);
                }
            } catch (DamagedException e) {
                damage.accept(e);
            }
        });
    }

    @Override
    public void restore(int page, VolumeContent volume, @Nullable Manifest base, CopyProgress progress)
            throws IOException {
        SortedMap<Integer, Blob> held = base == null ? null : new ChunkPages(repository, base).indexIfSound(page);
        List<Map.Entry<Integer, Blob>> differing = new ArrayList<>();
        int gap = 0;
        for (Map.Entry<Integer, Blob> entry : index(page).entrySet()) {
            clear(volume, page, gap, entry.getKey(), held);
            gap = entry.getKey() + 1;
            if (held == null || !entry.getValue().equals(held.get(entry.getKey()))) {
                differing.add(entry);
            }
        }
        clear(volume, page, gap, manifest.layout().chunksIn(page), held);
        repository.data.each(differing, entry -> {
            ByteRange range = range(page, entry.getKey(), entry.getKey() + 1);
            if (!volume.read(List.of(range))
                    .map(Blob::sha256)
                    .equals(Optional.of(entry.getValue().hash()))) {
                volume.write(List.of(range), chunk(page, entry.getKey(), entry.getValue()));
                progress.addTransferred(range.length());
            }
            progress.addExamined(range.length());
        });
    }

    private void clear(VolumeContent volume, int page, int from, int to, @Nullable SortedMap<Integer, Blob> held)
            throws IOException {
        if (from < to && (held == null || !held.subMap(from, to).isEmpty())) {
            volume.clear(List.of(range(page, from, to)));
        }
    }

    private ByteRange range(int page, int from, int to) {
        return new ByteRange(
                manifest.layout().offset(page, from), manifest.layout().offset(page, to));
    }

    private @Nullable SortedMap<Integer, Blob> indexIfSound(int page) throws IOException {
        try {
            return index(page);
        } catch (DamagedException _) {
            return null;
        }
    }

    private SortedMap<Integer, Blob> index(int page) throws IOException {
        Blob index = manifest.pages().get(page);
        if (index == null) {
            return new TreeMap<>();
        }
        return read(manifest.name().series().indexKey(page, index), index, content -> {
            try {
                return Blob.parse(
                        new String(content, ISO_8859_1), manifest.layout().chunksIn(page));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("is damaged: " + e.getMessage(), e);
            }
        });
    }

    private byte[] chunk(int page, int slot, Blob chunk) throws IOException {
        return read(key(page, chunk), chunk, content -> {
            Preconditions.checkArgument(
                    content.length == range(page, slot, slot + 1).length(), "is damaged: it has the wrong length");
            return content;
        });
    }

    private <T> T read(String key, Blob blob, DamagedException.Parser<byte[], T> parser) throws IOException {
        return repository.read(key, Compression.bound(Layout.CHUNK_BYTES_MAX), compressed -> {
            byte[] content = Compression.expand(compressed, Layout.CHUNK_BYTES_MAX);
            Preconditions.checkArgument(
                    Blob.sha256(content).equals(blob.hash()), "is damaged: it does not match its checksum");
            return parser.parse(content);
        });
    }

    private String key(int page, Blob chunk) {
        return manifest.name().series().dataKey(page, chunk);
    }
}
