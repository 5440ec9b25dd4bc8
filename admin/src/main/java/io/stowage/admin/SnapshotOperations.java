package io.stowage.admin;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.Names;
import io.stowage.resources.Resources;
import io.stowage.resources.SnapshotRanges;
import io.stowage.resources.StoreException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Snapshot operations. Each returns when it is done, or throws a {@link UserError}. */
public final class SnapshotOperations {
    private final Cluster cluster;
    private final Resources<BlockSnapshot> snapshots;
    private final Waiter waiter;

    public SnapshotOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.snapshots = cluster.store().snapshots();
        this.waiter = waiter;
    }

    public BlockSnapshot get(String name) {
        UserError.check(() -> Names.checkSnapshot(name));
        return snapshots
                .get(name)
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND, "there is no snapshot " + name + "; see 'stowage snapshot list'"));
    }

    /** Oldest first. */
    public List<BlockSnapshot> list() {
        return snapshots.list().stream()
                .filter(snapshot -> !snapshot.temporary())
                .sorted(Comparator.comparing(
                        snapshot -> snapshot.status().takenAt().isEmpty()
                                ? Instant.MAX
                                : Instant.parse(snapshot.status().takenAt())))
                .toList();
    }

    /** If the snapshot cannot be taken, its resource is deleted again. */
    public BlockSnapshot create(String volume, String name) {
        return create(volume, name, false);
    }

    /** The same. With {@code freeze}, the volume's mounted filesystem is frozen meanwhile. */
    public BlockSnapshot create(String volume, String name, boolean freeze) {
        BlockSnapshot wanted =
                UserError.checked(() -> BlockSnapshot.of(name, new BlockSnapshotSpec(volume, null, freeze)));
        new VolumeOperations(cluster, waiter).requireUnfaulted(volume);
        request(wanted);
        BlockSnapshot snapshot = awaitTaken(name);
        if (snapshot.failed()) {
            delete(name);
            throw new UserError("snapshot " + name + " cannot be taken: "
                    + snapshot.status().message());
        }
        return snapshot;
    }

    BlockSnapshot request(BlockSnapshot wanted) {
        BlockSnapshot created;
        try {
            created = snapshots.create(wanted);
        } catch (StoreException e) {
            throw e.reason() == StoreException.Reason.EXISTS
                    ? new UserError(
                            ErrorKind.CONFLICT, "snapshot " + wanted.name() + " already exists; choose another name", e)
                    : e;
        }
        // An API server drops the fields that its definition lacks, and a plain snapshot would be taken.
        if (!created.getSpec().equals(wanted.getSpec())) {
            snapshots.delete(wanted.name());
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "the cluster's BlockSnapshot definition knows no groups or freezes: upgrade Stowage's CRDs");
        }
        return created;
    }

    /** Returns when it is ready, or has failed. */
    public BlockSnapshot awaitTaken(String name) {
        waiter.until(
                "snapshot " + name + " to be ready",
                () -> Optional.of(get(name))
                        .filter(snapshot -> !snapshot.ready() && !snapshot.failed())
                        .map(this::whyNotTaken));
        return get(name);
    }

    /** A reconcile's progress keeps the wait from timing out. */
    private String whyNotTaken(BlockSnapshot snapshot) {
        return cluster.store()
                .volumes()
                .get(snapshot.getSpec().volume())
                .flatMap(RebuildProgress::reconcile)
                .orElseGet(() -> message(snapshot, "the control plane has not answered yet"));
    }

    /** The snapshot, if it can be read now. */
    public BlockSnapshot requireReady(String name) {
        BlockSnapshot snapshot = get(name);
        if (snapshot.isMarkedForDeletion()) {
            throw new UserError(ErrorKind.CONFLICT, "snapshot " + name + " is being deleted");
        }
        if (!snapshot.ready()) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "snapshot " + name + " is " + snapshot.status().phase() + ": "
                            + message(snapshot, "it is not taken yet"));
        }
        return snapshot;
    }

    /** Lists the ranges with data, or those that differ from {@code base} unless that is empty. */
    public void ranges(String name, String base, Consumer<List<SnapshotRanges.Range>> parts) {
        BlockSnapshot snapshot = requireReady(name);
        if (!base.isEmpty()
                && !requireReady(base)
                        .status()
                        .volumeId()
                        .equals(snapshot.status().volumeId())) {
            throw new UserError(ErrorKind.INVALID, "snapshots " + base + " and " + name + " are of different volumes");
        }
        cluster.requireControlPlane();
        try {
            new SnapshotRanges(cluster.store()).list(snapshot, base, 0, parts);
        } catch (SnapshotRanges.UnavailableException e) {
            throw new UserError(ErrorKind.UNAVAILABLE, "cannot list the ranges of " + name + ": " + e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UserError("interrupted while listing the ranges of " + name, e);
        }
    }

    public void delete(String name) {
        deleteAll(List.of(get(name)));
    }

    void deleteAll(List<BlockSnapshot> all) {
        cluster.requireControlPlane();
        all.forEach(snapshot -> snapshots.delete(snapshot.name()));
        all.forEach(
                snapshot -> awaitGone(snapshot.name(), snapshot.getMetadata().getUid()));
    }

    private void awaitGone(String name, String uid) {
        waiter.until(
                "snapshot " + name + " to be deleted",
                () -> snapshots
                        .get(name)
                        .filter(snapshot -> uid.equals(snapshot.getMetadata().getUid()))
                        .map(snapshot -> message(snapshot, "its copies are being freed")));
    }

    private static String message(BlockSnapshot snapshot, String otherwise) {
        return snapshot.status().message().isEmpty()
                ? otherwise
                : snapshot.status().message();
    }
}
