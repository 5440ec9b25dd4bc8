package io.stowage.admin.diagnostics;

import static io.stowage.admin.diagnostics.Problem.Severity.CRITICAL;
import static io.stowage.admin.diagnostics.Problem.Severity.NOTICE;
import static io.stowage.admin.diagnostics.Problem.Severity.WARNING;

import io.stowage.admin.Cluster;
import io.stowage.admin.PoolAdvice;
import io.stowage.admin.RebuildProgress;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicyStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.ScrubStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.TargetStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads the resources, and says what is wrong and what to do about it. */
public final class Triage {
    /** By phase, and then by how few good copies are left. */
    public static final Comparator<BlockVolume> WORST_VOLUME_FIRST = Comparator.comparing(
                    (BlockVolume volume) -> volume.status().phase() != BlockVolumeStatus.Phase.FAULTED)
            .thenComparing(volume -> volume.status().phase() != BlockVolumeStatus.Phase.DEGRADED)
            .thenComparing(volume -> volume.status().phase() != BlockVolumeStatus.Phase.PENDING)
            .thenComparingInt(volume -> volume.status().phase() == BlockVolumeStatus.Phase.DEGRADED
                    ? volume.status().failuresTolerated()
                    : 0)
            .thenComparing(BlockVolume::name);

    private final Cluster cluster;
    private final PoolAdvice poolAdvice;

    public Triage(Cluster cluster) {
        this.cluster = cluster;
        this.poolAdvice = new PoolAdvice(cluster);
    }

    public static boolean needsAttention(BlockVolume volume) {
        return volume.status().phase() != BlockVolumeStatus.Phase.HEALTHY
                || !RebuildProgress.summary(volume).isEmpty();
    }

    /** Worst first. Among equals a pool comes before volumes, since it is often their cause. */
    public List<Problem> problems(List<StoragePool> pools, List<BlockVolume> volumes, List<BackupPolicy> policies) {
        List<Problem> problems = new ArrayList<>();
        if (pools.isEmpty()) {
            problems.add(new Problem(WARNING, "cluster", "it has no pool", "run 'stowage doctor'"));
        }
        pools.forEach(pool -> of(pool).ifPresent(problems::add));
        Map<String, StoragePool> poolsByName =
                pools.stream().collect(Collectors.toMap(StoragePool::name, pool -> pool, (first, _) -> first));
        DrainProblems drains = new DrainProblems(cluster, poolsByName, volumes);
        pools.stream().flatMap(pool -> drains.of(pool).stream()).distinct().forEach(problems::add);
        volumes.stream().sorted(WORST_VOLUME_FIRST).forEach(volume -> {
            of(volume, new VolumeAdvice(cluster, poolsByName, volume)).ifPresent(problems::add);
            lostBlocks(volume).ifPresent(problems::add);
            problems.addAll(SharingProblems.of(volume, new VolumeAdvice(cluster, poolsByName, volume)));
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
        if (status.leftSnapshots() > 0) {
            problems.add(new Problem(
                    NOTICE,
                    subject,
                    "snapshots of deleted volumes that hold space in the pools: " + status.leftSnapshots(),
                    "give the policy --keep-for, or delete them; see 'stowage snapshot list'"));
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
        if (pool.getSpec().forget()) {
            return Optional.of(
                    new Problem(NOTICE, subject, "it is forgotten", "run 'stowage pool delete " + pool.name() + "'"));
        }
        return switch (status.phase()) {
            case FAILED, REFUSED, OFFLINE ->
                Optional.of(new Problem(WARNING, subject, reason, poolAdvice.toReopen(pool)));
            case PENDING -> Optional.of(new Problem(NOTICE, subject, reason, poolAdvice.toOpen(pool)));
            case READY -> ofReady(subject, pool);
        };
    }

    private Optional<Problem> ofReady(String subject, StoragePool pool) {
        StoragePoolStatus status = pool.status();
        if (PoolAdvice.isFull(pool)) {
            String reason = status.limitedByHost() ? "the host's filesystem under it is full" : "it is full";
            return Optional.of(new Problem(WARNING, subject, reason, poolAdvice.toMakeRoom(pool)));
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

    private static Optional<Problem> of(BlockVolume volume, VolumeAdvice advice) {
        BlockVolumeStatus status = volume.status();
        String subject = "volume/" + volume.name();
        Optional<String> reconcile = RebuildProgress.reconcile(volume);
        String reason = status.phase()
                + (status.message().isEmpty() ? "" : ": " + status.message())
                + reconcile.map(text -> "; " + text).orElse("");
        TargetStatus target = status.target();
        // A standby refuses attachments by design.
        Optional<String> failure = volume.attachmentFailure().filter(_ -> !BackupMarks.restoring(volume));
        if (volume.isMarkedForDeletion() && !volume.holder()) {
            return Optional.of(new Problem(NOTICE, subject, "Deleting: " + status.message(), advice.forDeletion()));
        }
        if (status.phase() == BlockVolumeStatus.Phase.FAULTED) {
            return Optional.of(new Problem(CRITICAL, subject, reason, advice.forFaulted()));
        }
        if (failure.isPresent()) {
            return Optional.of(
                    new Problem(CRITICAL, subject, "I/O fails: " + failure.get(), advice.forFailedAttachment()));
        }
        if (target != null && !target.message().isEmpty()) {
            return Optional.of(new Problem(CRITICAL, subject, "Paused: " + target.message(), advice.forPaused()));
        }
        if (status.phase() == BlockVolumeStatus.Phase.DEGRADED) {
            boolean writesWait = status.inSyncReplicas() < volume.getSpec().minReplicas();
            return Optional.of(new Problem(writesWait ? CRITICAL : WARNING, subject, reason, advice.forReplicas()));
        }
        if (unplaced(volume)) {
            return Optional.of(new Problem(WARNING, subject, reason, advice.forReplicas()));
        }
        if (volume.expansionRefusal().isPresent()) {
            return Optional.of(new Problem(WARNING, subject, reason, advice.forRefusedExpansion()));
        }
        if (reconcile.isPresent()) {
            return Optional.of(new Problem(
                    NOTICE,
                    subject,
                    reason,
                    "wait: I/O goes on, and snapshots, rebuilds and scrubs follow afterwards"));
        }
        if (target != null && !target.foldProblem().isEmpty()) {
            return Optional.of(new Problem(WARNING, subject, reason, advice.forStalledFold()));
        }
        return status.phase() == BlockVolumeStatus.Phase.HEALTHY
                        && (status.message().isEmpty() || volume.holder())
                ? Optional.empty()
                : Optional.of(new Problem(NOTICE, subject, reason, advice.forReplicas()));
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

    private static boolean unplaced(BlockVolume volume) {
        return volume.status()
                .condition(BlockVolumeStatus.PLACED)
                .filter(placed -> placed.getStatus().equals("False"))
                .isPresent();
    }
}
