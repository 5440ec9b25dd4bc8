package io.stowage.simulator.oracle;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;

import io.stowage.simulator.world.Invariant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** After each step, checks what each in-sync replica may hold against the volume's history and its snapshots. */
final class ReplicaCheck {
    private static final BlockVersions NEVER_WRITTEN = new BlockVersions();

    /** The blocks whose history or replicas have changed in this step. */
    final BitSet touched = new BitSet();

    private final VolumeModel volume;

    ReplicaCheck(VolumeModel volume) {
        this.volume = volume;
    }

    void run() {
        if (touched.isEmpty()) {
            return;
        }
        Pod viewer = volume.viewer();
        for (ReplicaModel replica : volume.inSync()) {
            if (replica.lost()) {
                continue;
            }
            if (!volume.deleted()) {
                forEachValue(replica, (sector, value, current) -> checkHead(replica, sector, value, current, viewer));
            }
            for (SnapshotModel snapshot : volume.snapshots.live()) {
                // A restore of etcd may bring back the name of a snapshot that was deleted with its volume.
                if (!volume.deleted() || !volume.model.deletedSnapshots.contains(snapshot.name())) {
                    checkCopy(replica, snapshot);
                }
            }
        }
        touched.clear();
    }

    private interface Visitor {
        /** A value that is not current could return only by a power cut. */
        void on(int sector, int value, boolean current);
    }

    private void forEachValue(ReplicaModel replica, Visitor visitor) {
        for (int block = touched.nextSetBit(0); block >= 0; block = touched.nextSetBit(block + 1)) {
            if (replica.badBlocks.get(block) || (replica.blocks[block] == null && !volume.everWritten(block))) {
                continue;
            }
            BlockVersions held = Objects.requireNonNullElse(replica.blocks[block], NEVER_WRITTEN);
            for (int version = 0; version < held.versions().size(); version++) {
                int[] values = held.versions().get(version);
                for (int i = 0; i < values.length && values[i] >= Stamps.GARBAGE; i++) {
                    int sector = block * SECTORS_PER_BLOCK + i;
                    boolean mayBeCold = values[i] == Stamps.ZEROS && volume.dataShards() > 0;
                    if (!mayBeCold && (values[i] != Stamps.GARBAGE || !volume.acceptsGarbage(sector))) {
                        visitor.on(sector, values[i], version >= held.currentIndex());
                    }
                }
            }
        }
    }

    private void checkHead(ReplicaModel replica, int sector, int value, boolean current, @Nullable Pod viewer) {
        SectorHistory history = volume.sector(sector);
        if ((history == null && value == Stamps.ZEROS) || volume.snapshots.revertMayBring(sector, value)) {
            return;
        }
        if (current
                && !replica.mayHaveLostCache()
                && (history == null || !history.mayBeRead(value, viewer, Integer.MAX_VALUE))) {
            throw violation(Invariant.ACKNOWLEDGED_WRITES_ARE_ON_EVERY_REPLICA, replica, sector, value, history);
        }
        if (history == null || !history.mayOutliveAPowerCut(value)) {
            throw violation(Invariant.FLUSHED_WRITES_ARE_DURABLE_ON_EVERY_REPLICA, replica, sector, value, history);
        }
    }

    private void checkCopy(ReplicaModel replica, SnapshotModel snapshot) {
        ReplicaModel copy = replica.copies.get(snapshot.serial());
        if (copy == null || !copy.mustExist()) {
            throw Invariant.SNAPSHOTS_KEEP_THEIR_BYTES.violated("%s lacks snapshot %d", replica, snapshot.serial());
        }
        forEachValue(copy, (sector, value, _) -> {
            if (!snapshot.mayHave(sector, value)) {
                String right = Arrays.toString(snapshot.values(sector));
                throw violation(Invariant.SNAPSHOTS_KEEP_THEIR_BYTES, copy, sector, value, right);
            }
        });
    }

    private static Invariant.Violation violation(
            Invariant invariant, ReplicaModel replica, int sector, int value, @Nullable Object history) {
        int block = sector / SECTORS_PER_BLOCK;
        return invariant.violated(
                "%s may have #%d in sector %d (block %d), whose history is %s; the block may be %s",
                replica, value, sector, block, history, replica.blocks[block]);
    }
}
