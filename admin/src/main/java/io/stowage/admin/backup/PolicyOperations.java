package io.stowage.admin.backup;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.Names;
import io.stowage.crds.VolumeCopies;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.Resources;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** Operations on backup policies. Each returns when it is done, or throws a {@link UserError}. */
public final class PolicyOperations {
    private static final int VOLUMES_SHOWN_MAX = 3;

    private final Cluster cluster;
    private final Resources<BackupPolicy> policies;

    public PolicyOperations(Cluster cluster) {
        this.cluster = cluster;
        this.policies = cluster.store().resources(ResourceKind.POLICY);
    }

    public List<BackupPolicy> list() {
        return policies.list();
    }

    public BackupPolicy get(String name) {
        return Optional.of(name)
                .filter(Names::validForResource)
                .flatMap(policies::get)
                .orElseThrow(() -> new UserError(
                        ErrorKind.NOT_FOUND, "there is no policy " + name + "; see 'stowage backup policy list'"));
    }

    /** Whether the policy's selector matches a volume that exists now. */
    public boolean selectsAnyVolume(BackupPolicy policy) {
        return cluster.store().volumes().list().stream()
                .anyMatch(policy.getSpec().selector()::matches);
    }

    public void create(BackupPolicy policy, boolean replace) {
        if (policies.get(policy.name()).isEmpty()) {
            policies.create(policy);
        } else if (replace) {
            policies.edit(
                    policy.name(),
                    live -> live.with(
                            policy.getSpec().withRequest(live.getSpec().request()), live.status()));
        } else {
            throw new UserError(
                    ErrorKind.CONFLICT, "policy " + policy.name() + " already exists; pass --replace to change it");
        }
    }

    /**
     * Returns the names of the policy's snapshots. The policy itself may be gone already, if snapshots are left to
     * delete.
     */
    public List<String> checkDelete(String name, boolean withSnapshots) {
        List<String> snapshots = cluster.store().snapshots().list().stream()
                .filter(snapshot ->
                        !name.isEmpty() && BackupMarks.policy(snapshot).equals(name))
                .map(BlockSnapshot::name)
                .toList();
        if (snapshots.isEmpty() || !withSnapshots) {
            get(name);
        }
        return snapshots;
    }

    /** Returns the number of snapshots that the policy had, whether or not they were deleted. */
    public int delete(String name, boolean withSnapshots) {
        List<String> snapshots = checkDelete(name, withSnapshots);
        policies.delete(name);
        if (withSnapshots) {
            snapshots.forEach(cluster.store().snapshots()::delete);
        }
        return snapshots.size();
    }

    /** Asks for a snapshot and a backup of each chosen volume. */
    public BackupPolicy request(String name) {
        get(name);
        cluster.requireControlPlane();
        return policies.edit(
                name,
                live -> live.with(live.getSpec().withRequest(UUID.randomUUID().toString()), live.status()));
    }

    /**
     * Waits for the requested backups. Only a new problem ends the wait early, since one from before the request may be
     * about to clear.
     */
    public BackupPolicy await(BackupPolicy requested, Waiter waiter) {
        String name = requested.name();
        waiter.until("the backups of policy " + name, () -> {
            BackupPolicy policy = get(name);
            BackupPolicyStatus status = policy.status();
            if (status.observedGeneration() < policy.getMetadata().getGeneration()) {
                return Optional.of("the control plane has not answered yet");
            }
            if (status.selected() == 0) {
                throw new UserError("policy " + name + ": " + status.message());
            }
            List<VolumeCopies> pending = status.volumes().stream()
                    .filter(volume -> !volume.answered().equals(policy.getSpec().request()))
                    .toList();
            for (VolumeCopies volume : pending) {
                if (!volume.problem().isEmpty()
                        && requested.status().volumes().stream()
                                .noneMatch(before -> before.name().equals(volume.name())
                                        && before.problem().equals(volume.problem()))) {
                    throw new UserError("volume " + volume.name() + ": " + volume.problem()
                            + "; the policy keeps trying, see 'stowage backup policy get " + name + "'");
                }
            }
            return pending.isEmpty() ? Optional.empty() : Optional.of(pending.size() + " to go; " + describe(pending));
        });
        return get(name);
    }

    /** Prefers volumes that are being copied: the others may only be queued, and would show no progress. */
    private static String describe(List<VolumeCopies> pending) {
        List<VolumeCopies> moving = pending.stream()
                .filter(volume -> volume.activity().endsWith(" read"))
                .toList();
        return (moving.isEmpty() ? pending : moving)
                .stream()
                        .limit(VOLUMES_SHOWN_MAX)
                        .map(volume -> volume.name() + ": "
                                + (volume.problem().isEmpty() ? volume.activity() : volume.problem()))
                        .collect(Collectors.joining("; "));
    }
}
