package io.stowage.backup;

import io.stowage.backup.format.BackupName;
import io.stowage.backup.format.Manifest;
import io.stowage.replica.ByteRange;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Restores one backup. It never writes to the repository. */
public record BackupReader(Repository repository, Manifest manifest, CopyProgress progress) {
    /**
     * Makes the volume equal to the backup, with zeros after its end, and flushes. After a crash, run it again.
     *
     * @param baseName the backup that the volume held before this restore first ran. Blocks that it shares with this backup are
     *     skipped. Without it, every block is compared
     */
    public void restore(VolumeContent volume, Optional<BackupName> baseName) throws IOException {
        long sizeBytes = volume.sizeBytes();
        if (sizeBytes < manifest.sizeBytes()) {
            throw new IOException(
                    "the volume has " + sizeBytes + " bytes, and the backup needs " + manifest.sizeBytes());
        }
        Manifest base = baseName.isPresent() ? usableBase(baseName.get()) : null;
        List<Integer> differing = IntStream.range(0, manifest.layout().pages())
                .boxed()
                .filter(page -> base == null
                        || !Objects.equals(
                                base.pages().get(page), manifest.pages().get(page)))
                .toList();
        Pages pages = repository.pages(manifest);
        repository.data.each(differing, page -> pages.restore(page, volume, base, progress));
        volume.clear(List.of(new ByteRange(manifest.sizeBytes(), sizeBytes)));
        volume.flush();
    }

    /** Null if the base is pruned, unreadable, larger or of another kind. */
    private @Nullable Manifest usableBase(BackupName name) throws IOException {
        try {
            Manifest base = repository.manifest(name);
            return base.format() == manifest.format()
                            && base.layout().sameChunking(manifest.layout())
                            && base.sizeBytes() <= manifest.sizeBytes()
                    ? base
                    : null;
        } catch (DamagedException | KeyException _) {
            return null;
        }
    }
}
