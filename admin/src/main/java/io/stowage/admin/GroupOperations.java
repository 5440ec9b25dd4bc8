package io.stowage.admin;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.Names;
import io.stowage.crds.SnapshotGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Operations on groups of snapshots. Each returns when it is done, or throws a {@link UserError}. */
public final class GroupOperations {
    /** A group fails if a volume is slow or is opened anew at the wrong moment, and that rarely happens twice. */
    private static final int ATTEMPTS_MAX = 3;

    private final Cluster cluster;
    private final Waiter waiter;
    private final SnapshotOperations snapshots;

    public GroupOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.waiter = waiter;
        this.snapshots = new SnapshotOperations(cluster, waiter);
    }

    /** The members that exist. */
    public List<BlockSnapshot> get(String name) {
        UserError.check(() -> Names.checkSnapshotGroup(name));
        List<BlockSnapshot> members = membersOf(name);
        if (members.isEmpty()) {
            throw new UserError(ErrorKind.NOT_FOUND, "there is no group " + name + "; see 'stowage snapshot list'");
        }
        return members;
    }

    private List<BlockSnapshot> membersOf(String name) {
        return snapshots.list().stream()
                .filter(snapshot -> snapshot.groupName().equals(name))
                .toList();
    }

    /** Returns the members in the order of the volumes. If the group cannot be taken, none of them is left. */
    public List<BlockSnapshot> create(String name, List<String> volumes, boolean freeze) {
        List<BlockSnapshot> wanted = UserError.checked(() -> SnapshotGroup.members(name, volumes, freeze));
        volumes.forEach(new VolumeOperations(cluster, waiter)::requireUnfaulted);
        if (!membersOf(name).isEmpty()) {
            throw new UserError(ErrorKind.CONFLICT, "group " + name + " already exists; choose another name");
        }
        for (int attempt = 1; ; attempt++) {
            createAll(wanted);
            List<BlockSnapshot> members = wanted.stream()
                    .map(member -> snapshots.awaitTaken(member.name()))
                    .toList();
            Optional<String> failure = members.stream()
                    .filter(BlockSnapshot::failed)
                    .map(member -> member.status().message())
                    .findFirst();
            if (failure.isEmpty()) {
                return members;
            }
            snapshots.deleteAll(members);
            if (attempt == ATTEMPTS_MAX) {
                String prefix = "group " + name + " failed: ";
                throw new UserError(failure.get().startsWith(prefix) ? failure.get() : prefix + failure.get());
            }
        }
    }

    private void createAll(List<BlockSnapshot> wanted) {
        List<BlockSnapshot> created = new ArrayList<>();
        try {
            wanted.forEach(member -> created.add(snapshots.request(BlockSnapshot.of(member.name(), member.getSpec()))));
        } catch (UserError e) {
            snapshots.deleteAll(created);
            throw e;
        }
    }

    public void delete(List<BlockSnapshot> members) {
        snapshots.deleteAll(members);
    }
}
