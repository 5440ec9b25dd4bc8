package io.stowage.sim;

import io.stowage.disk.Scratch;
import io.stowage.disk.ScratchSpace;
import io.stowage.store.open.LeftScratch;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** A node's scratch space on the heap, which lasts until {@link #reboot}. */
public final class SimScratch implements ScratchSpace {
    private final Map<UUID, MemorySegment> files = new HashMap<>();
    private long boots;

    /** The files can be kept, as in a folder that is not on a tmpfs. */
    public void reboot(boolean keepFiles) {
        boots++;
        if (!keepFiles) {
            files.clear();
        }
    }

    /** Returns what puts the files back as they are now. Their holder goes on with them. */
    public Runnable copy() {
        Map<UUID, MemorySegment> copies = copiesOfFiles();
        return () -> replaceFiles(copies);
    }

    /** As {@link #copy}, for a holder that is suspended: it keeps its memory, and later processes get copies. */
    public Runnable setAside() {
        Map<UUID, MemorySegment> originals = Map.copyOf(files);
        replaceFiles(copiesOfFiles());
        return () -> replaceFiles(originals);
    }

    private Map<UUID, MemorySegment> copiesOfFiles() {
        Map<UUID, MemorySegment> copies = new HashMap<>();
        files.forEach((id, memory) -> copies.put(id, MemorySegment.ofArray(memory.toArray(ValueLayout.JAVA_LONG))));
        return copies;
    }

    private void replaceFiles(Map<UUID, MemorySegment> others) {
        files.clear();
        files.putAll(others);
    }

    /** What a reader finds of a pool's scratch. */
    public LeftScratch left(UUID poolId) {
        return new LeftScratch(bootId(), open(poolId).memory().asReadOnly());
    }

    public boolean isEmpty() {
        return files.isEmpty();
    }

    @Override
    public UUID bootId() {
        return new UUID(1, boots);
    }

    @Override
    public Scratch open(UUID poolId) {
        return new Scratch() {
            @Override
            public MemorySegment memory() {
                return files.getOrDefault(poolId, MemorySegment.NULL);
            }

            @Override
            public void reset(long bytes) {
                files.put(poolId, MemorySegment.ofArray(new long[(int) (bytes / Long.BYTES)]));
            }

            @Override
            public void close() {
                // The memory stays for the next holder.
            }

            @Override
            public void delete() {
                files.remove(poolId);
            }
        };
    }
}
