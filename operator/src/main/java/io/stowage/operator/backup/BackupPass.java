package io.stowage.operator.backup;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupRestore;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Names;
import java.time.Duration;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pass over all policies and restores, and the changes that it decided on. Deciding writes nothing, and reads only the pods of a group that is due. */
final class BackupPass {
    private static final Logger LOG = LoggerFactory.getLogger(BackupPass.class);
    private static final Duration RETRY = Duration.ofSeconds(5);

    final Instant now;
    final ClaimSource claims;
    final Map<String, BlockVolume> volumes;
    final Map<String, BlockSnapshot> snapshots;
    final List<BackupChange> changes = new ArrayList<>();
    private Optional<Instant> lookAgain = Optional.empty();
    private final Map<String, Set<String>> tasksByVolume = new HashMap<>();

    private final Collection<BlockVolume> stored;

    BackupPass(Instant now, Collection<BlockVolume> volumes, Collection<BlockSnapshot> snapshots, ClaimSource claims) {
        this.now = now;
        this.claims = claims;
        this.stored = volumes;
        this.volumes = new TreeMap<>();
        this.snapshots = new HashMap<>();
        Map<String, ClaimSource.Claim> live = claims.claimsByVolume();
        volumes.forEach(volume -> this.volumes.put(volume.name(), withClaim(volume, live.get(volume.name()))));
        snapshots.forEach(snapshot -> this.snapshots.put(snapshot.name(), snapshot));
    }

    /** A volume that has no claim now stays with its last one, and so with that claim's policies. */
    private static BlockVolume withClaim(BlockVolume volume, ClaimSource.@Nullable Claim claim) {
        if (claim == null
                || claim.equals(new ClaimSource.Claim(
                        Names.annotation(volume, BackupMarks.CLAIM),
                        Names.annotation(volume, BackupMarks.CLAIM_LABELS)))) {
            return volume;
        }
        BlockVolume copy = volume.withSpec(volume.getSpec());
        BackupMarks.set(copy, BackupMarks.CLAIM, claim.name());
        BackupMarks.set(copy, BackupMarks.CLAIM_LABELS, claim.labels());
        return copy;
    }

    void decide(PolicyClocks clocks, Collection<BackupPolicy> policies, Collection<BackupRestore> restores) {
        clocks.keepOnly(policies);
        policies.forEach(policy -> alone(policy, () -> PolicyPlanner.plan(this, policy, clocks)));
        restores.forEach(restore -> alone(restore, () -> RestorePlanner.plan(this, restore)));
        RestorePlanner.deleteObsoleteSnapshots(this, restores);
        stored.forEach(this::publish);
    }

    /** One resource that cannot be planned must not stop the others. */
    private void alone(HasMetadata resource, Runnable planning) {
        try {
            planning.run();
        } catch (RuntimeException e) {
            LOG.error(
                    "cannot plan {} {}",
                    resource.getKind(),
                    resource.getMetadata().getName(),
                    e);
            lookAgainAt(now.plus(RETRY));
        }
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

    private void publish(BlockVolume before) {
        BlockVolume volume = volumes.getOrDefault(before.name(), before);
        String tasks = String.join(",", tasksByVolume.getOrDefault(volume.name(), Set.of()));
        if (!tasks.equals(Names.annotation(volume, BackupMarks.TASKS))
                || !volume.getMetadata().equals(before.getMetadata())) {
            BlockVolume copy = volume.withSpec(volume.getSpec());
            BackupMarks.set(copy, BackupMarks.TASKS, tasks);
            changes.add(new BackupChange.UpdateVolume(copy));
        }
    }
}
