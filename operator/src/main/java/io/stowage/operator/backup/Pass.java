package io.stowage.operator.backup;

import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** One look at all resources, and what was decided in it. Deciding does no I/O. */
final class Pass {
    final Instant now;
    final Map<String, BlockVolume> volumes;
    final Map<String, BlockSnapshot> snapshots;
    final List<Change> changes = new ArrayList<>();
    Optional<Instant> lookAgain = Optional.empty();
    private final Map<String, Set<String>> tasksByVolume = new HashMap<>();

    private Pass(Instant now, Collection<BlockVolume> volumes, Collection<BlockSnapshot> snapshots) {
        this.now = now;
        this.volumes = new TreeMap<>();
        this.snapshots = new HashMap<>();
        volumes.forEach(volume -> this.volumes.put(volume.name(), volume));
        snapshots.forEach(snapshot -> this.snapshots.put(snapshot.name(), snapshot));
    }

    static Pass decide(
            Instant now,
            PolicyClocks clocks,
            Collection<BackupPolicy> policies,
            Collection<BackupRestore> restores,
            Collection<BlockVolume> volumes,
            Collection<BlockSnapshot> snapshots) {
        Pass pass = new Pass(now, volumes, snapshots);
        clocks.keepOnly(policies);
        policies.forEach(policy -> PolicyPlanner.plan(pass, policy, clocks));
        restores.forEach(restore -> RestorePlanner.plan(pass, restore));
        RestorePlanner.dropSpentSnapshots(pass, restores);
        volumes.forEach(pass::publishTasks);
        return pass;
    }

    void assign(BlockVolume volume, String task) {
        tasksByVolume.computeIfAbsent(volume.name(), _ -> new TreeSet<>()).add(task);
    }

    void delete(BlockSnapshot snapshot) {
        if (!snapshot.isMarkedForDeletion()) {
            changes.add(new Change.DeleteSnapshot(snapshot.name()));
        }
    }

    void lookAgainAt(Instant time) {
        if (lookAgain.isEmpty() || time.isBefore(lookAgain.get())) {
            lookAgain = Optional.of(time);
        }
    }

    private void publishTasks(BlockVolume volume) {
        String tasks = String.join(",", tasksByVolume.getOrDefault(volume.name(), Set.of()));
        if (!tasks.equals(Names.annotation(volume, BackupMarks.TASKS))) {
            BlockVolume copy = volume.withSpec(volume.getSpec());
            BackupMarks.set(copy, BackupMarks.TASKS, tasks);
            changes.add(new Change.UpdateVolume(copy));
        }
    }
}
