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

/** One pass over all policies and restores, and the changes that it decided on. Deciding does no I/O. */
final class BackupPass {
    final Instant now;
    final Map<String, BlockVolume> volumes;
    final Map<String, BlockSnapshot> snapshots;
    final List<BackupChange> changes = new ArrayList<>();
    private Optional<Instant> lookAgain = Optional.empty();
    private final Map<String, Set<String>> tasksByVolume = new HashMap<>();

    private BackupPass(Instant now, Collection<BlockVolume> volumes, Collection<BlockSnapshot> snapshots) {
        this.now = now;
        this.volumes = new TreeMap<>();
        this.snapshots = new HashMap<>();
        volumes.forEach(volume -> this.volumes.put(volume.name(), volume));
        snapshots.forEach(snapshot -> this.snapshots.put(snapshot.name(), snapshot));
    }

    static BackupPass decide(
            Instant now,
            PolicyClocks clocks,
            Collection<BackupPolicy> policies,
            Collection<BackupRestore> restores,
            Collection<BlockVolume> volumes,
            Collection<BlockSnapshot> snapshots) {
        BackupPass pass = new BackupPass(now, volumes, snapshots);
        clocks.keepOnly(policies);
        policies.forEach(policy -> PolicyPlanner.plan(pass, policy, clocks));
        restores.forEach(restore -> RestorePlanner.plan(pass, restore));
        RestorePlanner.deleteObsoleteSnapshots(pass, restores);
        volumes.forEach(pass::publishTasks);
        return pass;
    }

    void assign(BlockVolume volume, String task) {
        tasksByVolume.computeIfAbsent(volume.name(), _ -> new TreeSet<>()).add(task);
    }

    void delete(BlockSnapshot snapshot) {
        if (!snapshot.isMarkedForDeletion()) {
            changes.add(new BackupChange.DeleteSnapshot(snapshot.name()));
        }
    }

    Optional<Instant> lookAgain() {
        return lookAgain;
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
            changes.add(new BackupChange.UpdateVolume(copy));
        }
    }
}
