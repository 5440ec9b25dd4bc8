package io.stowage.admin.diagnostics;

import static io.stowage.admin.diagnostics.Problem.Severity.CRITICAL;
import static io.stowage.admin.diagnostics.Problem.Severity.NOTICE;
import static io.stowage.admin.diagnostics.Problem.Severity.WARNING;

import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Reads the resources, and says what is wrong and what to do about it. */
public final class Triage {
    /** By phase, and then by how few good copies are left. */
    public static final Comparator<BlockVolume> WORST_VOLUME_FIRST = Comparator.comparing(
                    (BlockVolume volume) -> volume.status().phase() != BlockVolumeStatus.Phase.FAULTED)
            .thenComparing(volume -> volume.status().phase() != BlockVolumeStatus.Phase.DEGRADED)
            .thenComparing(volume -> volume.status().phase() != BlockVolumeStatus.Phase.PENDING)
            .thenComparingInt(volume -> volume.status().phase() == BlockVolumeStatus.Phase.DEGRADED
                    ? volume.status().inSyncReplicas()
                    : 0)
            .thenComparing(BlockVolume::name);

    private static final String MAKE_ROOM = "add a pool, or free space by deleting volumes or snapshots";

    private final boolean local;

    public Triage(boolean local) {
        this.local = local;
    }

    public static boolean needsAttention(BlockVolume volume) {
        return volume.status().phase() != BlockVolumeStatus.Phase.HEALTHY
                || !volume.status().message().isEmpty();
    }

    /** Worst first. Among equals a pool comes before volumes, since it is often their cause. */
    public List<Problem> problems(List<StoragePool> pools, List<BlockVolume> volumes, List<BackupPolicy> policies) {
        List<Problem> problems = new ArrayList<>();
        if (pools.isEmpty()) {
            problems.add(new Problem(WARNING, "cluster", "it has no pool", "run 'stowage doctor'"));
        }
        pools.forEach(pool -> of(pool).ifPresent(problems::add));
        pools.stream()
                .filter(pool -> !pool.status().drainHold().isEmpty())
                .map(pool -> new Problem(
                        WARNING,
                        "node/" + pool.getSpec().node(),
                        "its drain waits: " + pool.status().drainHold(),
                        "do that, or run 'kubectl uncordon " + pool.getSpec().node() + "'"))
                .distinct()
                .forEach(problems::add);
        volumes.stream().sorted(WORST_VOLUME_FIRST).forEach(volume -> {
            of(volume).ifPresent(problems::add);
            lostBlocks(volume).ifPresent(problems::add);
        });
        policies.forEach(policy -> problems.addAll(of(policy)));
        problems.sort(Comparator.comparing(Problem::severity));
        return problems;
    }

    private static List<Problem> of(BackupPolicy policy) {
        BackupPolicyStatus status = policy.status();
        String subject = "backuppolicy/" + policy.name();
        List<Problem> problems = new ArrayList<>();
        if (!status.message().isEmpty() && !status.message().equals(status.clockProblem())) {
            problems.add(new Problem(
                    WARNING, subject, status.message(), "correct that; backups are tried again by themselves"));
        }
        if (!status.clockProblem().isEmpty()) {
            problems.add(new Problem(
                    WARNING,
                    subject,
                    status.clockProblem(),
                    "see that every node's clock is right; backups go on, and none expires early"));
        }
        return problems;
    }

    public Optional<Problem> of(StoragePool pool) {
        StoragePoolStatus status = pool.status();
        String subject = "pool/" + pool.name();
        String reason = status.phase() + (status.message().isEmpty() ? "" : ": " + status.message());
        String forget = "'stowage pool forget " + pool.name() + "'";
        if (pool.getSpec().forget()) {
            return Optional.of(
                    new Problem(NOTICE, subject, "it is forgotten", "run 'stowage pool delete " + pool.name() + "'"));
        }
        return switch (status.phase()) {
            case FAILED ->
                Optional.of(new Problem(
                        WARNING, subject, reason, "replace the disk and restart the node's agent, or run " + forget));
            case REFUSED ->
                Optional.of(new Problem(
                        WARNING, subject, reason, "correct that, and the agent opens it by itself; or run " + forget));
            case OFFLINE ->
                Optional.of(new Problem(
                        WARNING,
                        subject,
                        reason,
                        bringBack(pool.getSpec().node()) + "; if it is gone for good, run " + forget));
            case PENDING ->
                Optional.of(new Problem(NOTICE, subject, reason, "wait for its agent, or run 'stowage doctor'"));
            case READY -> ofReady(subject, status);
        };
    }

    private static Optional<Problem> ofReady(String subject, StoragePoolStatus status) {
        if (status.conditions().stream()
                .anyMatch(state ->
                        state.getType().equals("Full") && state.getStatus().equals("True"))) {
            return Optional.of(
                    status.limitedByHost()
                            ? new Problem(
                                    WARNING,
                                    subject,
                                    "the host's filesystem under it is full",
                                    "free space on that filesystem, or enlarge it")
                            : new Problem(WARNING, subject, "it is full", "run fstrim in its volumes, " + MAKE_ROOM));
        }
        if (!status.growthError().isEmpty()) {
            return Optional.of(new Problem(
                    WARNING, subject, status.growthError(), "ask for a smaller size with 'stowage pool grow'"));
        }
        return status.unknownReplicaCount() == 0
                ? Optional.empty()
                : Optional.of(new Problem(
                        NOTICE,
                        subject,
                        "replicas that no volume names: " + status.unknownReplicaCount(),
                        "run 'stowage recover' to get their volumes back"));
    }

    private Optional<Problem> of(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        String subject = "volume/" + volume.name();
        String reason = status.phase() + (status.message().isEmpty() ? "" : ": " + status.message());
        String details = "see 'stowage volume get " + volume.name() + "'";
        TargetStatus target = status.target();
        Optional<String> failure = volume.attachmentFailure();
        if (volume.isMarkedForDeletion() && !volume.holder()) {
            return Optional.of(new Problem(NOTICE, subject, "Deleting: " + status.message(), details));
        }
        if (status.phase() == BlockVolumeStatus.Phase.FAULTED) {
            return Optional.of(new Problem(CRITICAL, subject, reason, forFaulted(volume)));
        }
        if (failure.isPresent()) {
            String next = local ? "detach it, and attach it again" : "delete the pod that uses it";
            return Optional.of(new Problem(CRITICAL, subject, "I/O fails: " + failure.get(), next));
        }
        boolean degraded = status.phase() == BlockVolumeStatus.Phase.DEGRADED;
        if (target != null && !target.message().isEmpty()) {
            String next = degraded ? forDegraded(volume) : target.message().contains("room") ? MAKE_ROOM : details;
            return Optional.of(new Problem(CRITICAL, subject, "Paused: " + target.message(), next));
        }
        if (degraded) {
            boolean writesWait = status.inSyncReplicas() < volume.getSpec().minReplicas();
            return Optional.of(new Problem(writesWait ? CRITICAL : WARNING, subject, reason, forDegraded(volume)));
        }
        if (unplaced(volume) || volume.expansionRefusal().isPresent()) {
            return Optional.of(new Problem(WARNING, subject, reason, MAKE_ROOM));
        }
        return status.phase() == BlockVolumeStatus.Phase.HEALTHY
                        && (status.message().isEmpty() || volume.holder())
                ? Optional.empty()
                : Optional.of(new Problem(NOTICE, subject, reason, details));
    }

    private static Optional<Problem> lostBlocks(BlockVolume volume) {
        ScrubStatus scrub = volume.status().scrub();
        return scrub == null || scrub.unrecoverableBlocks() == 0
                ? Optional.empty()
                : Optional.of(new Problem(
                        CRITICAL,
                        "volume/" + volume.name(),
                        "blocks without a good copy at the last scrub: " + scrub.unrecoverableBlocks(),
                        "restore the files that cannot be read, then run 'stowage volume scrub " + volume.name()
                                + "'"));
    }

    private String forFaulted(BlockVolume volume) {
        VolumeRecord record = volume.status().record();
        if (record != null && !record.halted().isEmpty()) {
            return "run 'stowage recover'";
        }
        String salvage = "'stowage volume salvage " + volume.name() + " --from NODE', which loses recent writes";
        return volume.status().members().stream()
                .filter(member -> member.inSync())
                .findFirst()
                .map(member -> bringBack(member.node()) + "; only if no in-sync replica can return, run " + salvage)
                .orElse("run " + salvage);
    }

    private String forDegraded(BlockVolume volume) {
        List<ReplicaStatus> replicas = volume.status().replicas();
        Optional<ReplicaStatus> away = replicas.stream()
                .filter(replica ->
                        replica.state() == ReplicaStatus.State.OFFLINE && replica.fate() == ReplicaStatus.Fate.STAY)
                .findFirst();
        if (volume.status().message().contains("waits for room")) {
            return MAKE_ROOM;
        }
        if (replicas.stream().anyMatch(replica -> replica.state() == ReplicaStatus.State.REBUILDING)) {
            return "wait: it is being rebuilt, as 'stowage volume get " + volume.name() + "' shows";
        }
        if (away.isPresent()) {
            return bringBack(away.get().node()) + ", and its replica catches up by itself";
        }
        return "add a pool on another node, or run 'stowage volume set " + volume.name() + " --replicas "
                + volume.status().inSyncReplicas() + "'";
    }

    private static boolean unplaced(BlockVolume volume) {
        return volume.status()
                .condition(BlockVolumeStatus.PLACED)
                .filter(placed -> placed.getStatus().equals("False"))
                .isPresent();
    }

    private String bringBack(String node) {
        return local
                ? "run 'stowage local start " + node + "'"
                : "bring back " + node + " and its agent (see 'stowage doctor')";
    }
}
