package io.stowage.operator.metrics;

import static io.stowage.operator.work.SteadyClock.WALL_CLOCK_SKEW_MAX;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Names;
import io.stowage.crds.NfsStatus;
import io.stowage.crds.Schedule;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeCopies;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The gauges of one scrape. Pure. */
final class Gauges {

    private final List<GaugeSnapshot.Builder> all = new ArrayList<>();
    private final Gauge phase = new Gauge("stowage_volume_phase", "1 for the phase that the volume is in, else 0.");
    private final Gauge size = new Gauge("stowage_volume_size_bytes", "The size of the volume.");
    private final Gauge wanted = new Gauge("stowage_volume_replicas_wanted", "The replicas that the spec asks for.");
    private final Gauge inSync = new Gauge("stowage_volume_replicas_in_sync", "The replicas in sync and within reach.");
    private final Gauge shardsWanted = new Gauge("stowage_volume_shards_wanted", "The shards of a volume with parity.");
    private final Gauge shardsInSync =
            new Gauge("stowage_volume_shards_in_sync", "The shards in sync and within reach.");
    private final Gauge tolerated =
            new Gauge("stowage_volume_failures_tolerated", "How many more nodes the volume can lose.");
    private final Gauge info =
            new Gauge("stowage_volume_info", "1, with the volume's claim and the node that uses it.");
    private final Gauge sharerConnected =
            new Gauge("stowage_volume_node_connected", "1 while this node of a shared volume is served by its target.");
    private final Gauge nfsReady =
            new Gauge("stowage_volume_nfs_ready", "1 while the volume's NFS server takes connections.");
    private final Gauge nfsClients =
            new Gauge("stowage_volume_nfs_clients", "The nodes that mount the volume's files.");
    private final Gauge poolReady = new Gauge("stowage_pool_ready", "1 while the pool is Ready.");
    private final Gauge drainHeld =
            new Gauge("stowage_node_drain_held", "1 while the node is cordoned and may not be drained.");
    private final Gauge lastBackup =
            new Gauge("stowage_backup_last_success_timestamp_seconds", "When the volume's newest backup was complete.");
    private final Gauge overdue =
            new Gauge("stowage_backup_overdue", "1 once two scheduled times have passed without a new backup.");
    private final Gauge damaged =
            new Gauge("stowage_backup_damaged", "1 if the last verification of the volume's backups found damage.");
    private final Gauge clockProblem = new Gauge(
            "stowage_backup_clock_problem", "1 while the policy's status names a clock that has jumped or is wrong.");
    private final Gauge time = new Gauge("stowage_operator_time_seconds", "The operator's wall clock.");

    private Gauges() {}

    static MetricSnapshots of(
            List<BlockVolume> volumes, List<StoragePool> pools, List<BackupPolicy> policies, Instant now) {
        Gauges gauges = new Gauges();
        Map<String, Instant> createdAt = new HashMap<>();
        for (BlockVolume volume : volumes) {
            gauges.addVolume(volume);
            createdAt.put(volume.name(), Instant.parse(volume.getMetadata().getCreationTimestamp()));
        }
        gauges.addPools(pools);
        gauges.time.set(Labels.EMPTY, now.getEpochSecond());
        policies.forEach(policy -> gauges.addPolicy(policy, createdAt, now));
        MetricSnapshots.Builder snapshots = MetricSnapshots.builder();
        gauges.all.forEach(gauge -> snapshots.metricSnapshot(gauge.build()));
        return snapshots.build();
    }

    private void addVolume(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        Labels name = Labels.of("volume", volume.name());
        for (BlockVolumeStatus.Phase each : BlockVolumeStatus.Phase.values()) {
            phase.set(name.add("phase", each.toString()), status.phase() == each);
        }
        size.set(name, status.sizeBytes());
        wanted.set(name, volume.getSpec().replicas());
        inSync.set(name, status.inSyncReplicas());
        tolerated.set(name, status.failuresTolerated());
        status.parityScheme().ifPresent(scheme -> {
            shardsWanted.set(name, scheme.shards());
            shardsInSync.set(name, status.parity() == null ? 0 : status.parity().inSyncShards());
        });
        addSharing(volume, name);
        String claim = Names.annotation(volume, BackupMarks.CLAIM);
        int slash = claim.indexOf('/');
        info.set(
                name.add("namespace", claim.substring(0, Math.max(slash, 0)))
                        .add("claim", claim.substring(slash + 1))
                        .add(
                                "node",
                                volume.requestedAttachment()
                                        .or(() -> status.attachment()
                                                .filter(_ -> !status.sharers().isEmpty()))
                                        .map(attachment -> attachment.node())
                                        .orElse("")),
                true);
    }

    private void addSharing(BlockVolume volume, Labels name) {
        for (SharerRequest request : volume.getSpec().attachments()) {
            sharerConnected.set(name.add("node", request.node()), volume.servingOn(request.node()));
        }
        if (!volume.getSpec().nfsClients().isEmpty()) {
            NfsStatus nfs = volume.status().nfs();
            nfsReady.set(name, nfs != null && nfs.ready());
            nfsClients.set(name, volume.getSpec().nfsClients().size());
        }
    }

    /** A forgotten pool is left out, since nobody expects it back. */
    private void addPools(List<StoragePool> pools) {
        Map<String, Boolean> held = new HashMap<>();
        for (StoragePool pool : pools) {
            String node = pool.getSpec().node();
            if (!pool.getSpec().forget()) {
                poolReady.set(Labels.of("pool", pool.name(), "node", node), pool.ready());
            }
            held.merge(node, !pool.status().drainHold().isEmpty(), Boolean::logicalOr);
        }
        held.forEach((node, value) -> drainHeld.set(Labels.of("node", node), value));
    }

    private void addPolicy(BackupPolicy policy, Map<String, Instant> volumesCreatedAt, Instant now) {
        clockProblem.set(
                Labels.of("policy", policy.name()),
                !policy.status().clockProblem().isEmpty());
        Optional<Schedule> schedule = scheduleOf(policy);
        if (policy.getSpec().destination() == null || schedule.isEmpty()) {
            return;
        }
        Instant createdAt = Instant.parse(policy.getMetadata().getCreationTimestamp());
        for (VolumeCopies copies : policy.status().volumes()) {
            Labels labels = Labels.of("policy", policy.name(), "volume", copies.name());
            if (!copies.lastVerifiedAt().isEmpty()) {
                damaged.set(labels, copies.damaged());
            }
            Instant since;
            if (copies.lastCopyAt().isEmpty()) {
                since = Collections.max(List.of(createdAt, volumesCreatedAt.getOrDefault(copies.name(), now)));
            } else {
                since = Instant.parse(copies.lastCopyAt());
                lastBackup.set(labels, since.getEpochSecond());
            }
            // The first scheduled backup may take until the second is due. A date in the future counts as overdue,
            // since it would hide any delay.
            boolean undated = since.isAfter(now.plus(WALL_CLOCK_SKEW_MAX));
            overdue.set(
                    labels,
                    schedule.get()
                            .after(since)
                            .flatMap(schedule.get()::after)
                            .filter(limit -> undated || now.isAfter(limit))
                            .isPresent());
        }
    }

    private static Optional<Schedule> scheduleOf(BackupPolicy policy) {
        try {
            return Optional.of(policy.getSpec().snapshotTimes());
        } catch (IllegalArgumentException _) {
            return Optional.empty(); // Its status says so.
        }
    }

    private final class Gauge {
        private final GaugeSnapshot.Builder points;

        Gauge(String name, String help) {
            points = GaugeSnapshot.builder().name(name).help(help);
            all.add(points);
        }

        void set(Labels labels, long value) {
            points.dataPoint(GaugeDataPointSnapshot.builder()
                    .labels(labels)
                    .value((double) value)
                    .build());
        }

        void set(Labels labels, boolean value) {
            set(labels, value ? 1 : 0);
        }
    }
}
