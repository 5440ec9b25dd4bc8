package io.stowage.volume.snapshot;

import io.stowage.loop.Countdown;
import io.stowage.loop.Invariant;
import io.stowage.protocol.v1.Snapshot;
import io.stowage.replica.Request;
import io.stowage.volume.link.Link;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.membership.IncarnationContext;
import io.stowage.volume.membership.Membership;
import io.stowage.volume.repair.VolumeLayers;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which snapshots the record and the replicas have, which are in use, and which can be freed. */
public final class SnapshotCatalog implements VolumeLayers {
    private final MemberSets members;
    private final Membership membership;
    private final Runnable scheduleAdvance;
    /** For each pinned snapshot's serial, how many users it has. */
    private final Map<Long, Integer> pins = new HashMap<>();

    private SnapshotState state = new SnapshotState.Idle();
    private long attemptedSerial;

    public SnapshotCatalog(IncarnationContext context) {
        this.members = context.members();
        this.membership = context.membership();
        this.scheduleAdvance = context.scheduleAdvance();
    }

    @Override
    public List<Snapshot> liveSnapshots() {
        return recorded().stream()
                .filter(snapshot -> !deleting(snapshot))
                .filter(snapshot -> snapshot.getSerial() != 0 && onAllInSync(snapshot.getSerial()))
                .sorted(Comparator.comparingLong(Snapshot::getSerial))
                .toList();
    }

    @Override
    public @Nullable Snapshot liveSnapshot(String id) {
        return liveSnapshots().stream()
                .filter(snapshot -> snapshot.getId().equals(id))
                .findFirst()
                .orElse(null);
    }

    @Override
    public boolean onAllInSync(long layer) {
        return layer == Request.HEAD || members.inSync().stream().allMatch(link -> link.hasSnapshot(layer));
    }

    @Override
    public boolean snapshotPending() {
        return state instanceof SnapshotState.Pending;
    }

    @Override
    public void pin(long layer) {
        if (layer != Request.HEAD) {
            pins.merge(layer, 1, Integer::sum);
        }
    }

    @Override
    public void unpin(long layer) {
        if (layer == Request.HEAD) {
            return;
        }
        Invariant.check(pins.containsKey(layer), "only a pinned snapshot is unpinned");
        if (pins.merge(layer, -1, Integer::sum) == 0) {
            pins.remove(layer);
            scheduleAdvance.run();
        }
    }

    @Override
    public void prune(Link link, Runnable next) {
        Countdown deletions = new Countdown(next);
        for (long serial : unwanted(link)) {
            link.deleteSnapshot(serial, deletions.step());
        }
        deletions.start();
    }

    SnapshotState state() {
        return state;
    }

    void enter(SnapshotState next) {
        state = next;
    }

    /** The record does not name this serial yet, so it must be kept from pruning while its snapshot is pending. */
    void attempt(long serial) {
        attemptedSerial = serial;
    }

    /** The snapshots that the record asks for, and that have no serial yet. */
    List<Snapshot> requested() {
        return recorded().stream()
                .filter(snapshot -> snapshot.getSerial() == 0 && !snapshot.getDeleting())
                .toList();
    }

    /** The deleted snapshots that no in-sync replica holds any more, and that the record may therefore forget. */
    List<Snapshot> freed() {
        return recorded().stream()
                .filter(this::deleting)
                .filter(snapshot -> members.inSync().stream().noneMatch(link -> link.hasSnapshot(snapshot.getSerial())))
                .toList();
    }

    /** The serials that {@link #prune} would free on this replica. */
    List<Long> unwanted(Link link) {
        Set<Long> wanted = new HashSet<>(pins.keySet());
        if (snapshotPending()) {
            wanted.add(attemptedSerial);
        }
        recorded().stream()
                .filter(snapshot -> !deleting(snapshot))
                .forEach(snapshot -> wanted.add(snapshot.getSerial()));
        return link.snapshotSerials().stream()
                .filter(serial -> !wanted.contains(serial))
                .toList();
    }

    private List<Snapshot> recorded() {
        return membership.record().getSnapshotsList();
    }

    /** A deletion waits for a revert to the same snapshot, which needs it to the end. */
    private boolean deleting(Snapshot snapshot) {
        return snapshot.getDeleting()
                && !snapshot.getId().equals(membership.record().getRevert().getSnapshotId());
    }
}
