package io.stowage.simulator.oracle;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.SnapshotGroup;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Checks each snapshot with a group or a freeze, as soon as its resource says that it is taken or has failed. */
final class GroupCheck {
    private final World world;
    private final ClusterModel model;
    /** By name, as last seen. A deleted member still counts for the others. */
    private final Map<String, BlockSnapshot> resources = new HashMap<>();

    private final Set<String> checked = new HashSet<>();
    /** By the group's name: whether it was taken. */
    private final Map<String, Boolean> verdicts = new HashMap<>();

    GroupCheck(World world, ClusterModel model) {
        this.world = world;
        this.model = model;
    }

    void follow(List<BlockSnapshot> snapshots) {
        snapshots.forEach(snapshot -> resources.put(snapshot.name(), snapshot));
        if (model.volumes.stream().anyMatch(VolumeModel::recordLost)) {
            return;
        }
        for (BlockSnapshot snapshot : snapshots) {
            boolean taken = !snapshot.status().takenAt().isEmpty();
            if ((taken || snapshot.failed()) && checked.add(snapshot.name())) {
                checkGroup(snapshot, taken);
                if (taken && snapshot.getSpec().freeze()) {
                    checkFreeze(snapshot);
                }
            }
        }
    }

    private void checkGroup(BlockSnapshot snapshot, boolean taken) {
        SnapshotGroup group = snapshot.getSpec().group();
        if (group == null || (!taken && model.deletedSnapshots.contains(snapshot.name()))) {
            return;
        }
        world.cover(taken ? Coverage.GROUP_TAKEN : Coverage.GROUP_FAILED);
        if (verdicts.computeIfAbsent(group.name(), _ -> taken) != taken) {
            throw Invariant.GROUPS_ARE_OF_ONE_INSTANT.violated(
                    "%s is %s, unlike another member", snapshot.name(), snapshot.status());
        }
        for (String other : taken ? group.snapshots() : List.<String>of()) {
            if (modelOf(snapshot.name()).endedBefore(modelOf(other))) {
                throw Invariant.GROUPS_ARE_OF_ONE_INSTANT.violated(
                        "%s lacks a write that was acknowledged before %s was taken", snapshot.name(), other);
            }
        }
    }

    private void checkFreeze(BlockSnapshot snapshot) {
        world.cover(Coverage.TAKEN_FROZEN);
        if (modelOf(snapshot.name()).takenUnfrozen()) {
            throw Invariant.FREEZES_COVER_THEIR_SNAPSHOTS.violated("%s is Ready", snapshot.name());
        }
    }

    private SnapshotModel modelOf(String name) {
        return Optional.ofNullable(resources.get(name))
                .flatMap(resource -> model.volumeOf(resource)
                        .snapshots
                        .withId(resource.status().snapshotId()))
                .orElseThrow(
                        () -> Invariant.GROUPS_ARE_OF_ONE_INSTANT.violated("%s counts as taken, but is not", name));
    }
}
