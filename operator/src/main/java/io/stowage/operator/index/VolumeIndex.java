package io.stowage.operator.index;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Volumes by name and by UUID. While a deleted volume hands its record to a holder, both have its UUID. Not
 * thread-safe.
 */
public final class VolumeIndex {
    private final Map<String, BlockVolume> volumes = new HashMap<>();
    private final Map<String, String> originalNamesById = new HashMap<>();

    public Optional<BlockVolume> named(String name) {
        return Optional.ofNullable(volumes.get(name));
    }

    /** The resource whose record is current: the holder if it has the record, or else the original. */
    public Optional<BlockVolume> withId(String id) {
        return holder(id).or(() -> original(id));
    }

    /** The holder, once it has the record. */
    public Optional<BlockVolume> holder(String id) {
        return named(Names.holderOf(id)).filter(holder -> holder.volumeId().equals(id));
    }

    /** The volume with this UUID that is not a holder. */
    public Optional<BlockVolume> original(String id) {
        return Optional.ofNullable(originalNamesById.get(id)).flatMap(this::named);
    }

    /** Returns the volume that had this name before. */
    public Optional<BlockVolume> set(String name, Optional<BlockVolume> volume) {
        Optional<BlockVolume> before = Optional.ofNullable(volumes.remove(name));
        before.ifPresent(old -> originalNamesById.remove(old.volumeId(), name));
        volume.ifPresent(after -> {
            volumes.put(name, after);
            if (!after.volumeId().isEmpty() && !after.holder()) {
                originalNamesById.put(after.volumeId(), name);
            }
        });
        return before;
    }
}
