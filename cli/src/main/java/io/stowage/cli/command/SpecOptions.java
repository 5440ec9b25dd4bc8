package io.stowage.cli.command;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.Labels;
import io.stowage.admin.UserError;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that both {@code volume create} and {@code volume set} take. */
final class SpecOptions {
    @Option(
            names = "--replicas",
            paramLabel = "N",
            description = "Copies, each on its own node: 1 to 5. A new volume's default: 3, or its source's.")
    @Nullable
    Integer replicas;

    @Option(
            names = "--parity",
            paramLabel = "K+M",
            description =
                    "Keep the data as k shards and m of parity, each on its own node, such as 4+2. A mirrored volume is converted, for good.")
    @Nullable
    String parity;

    @Option(
            names = "--hot-budget",
            paramLabel = "SIZE",
            description =
                    "With parity: what may wait to be folded before writes slow down. Default: a 32nd of the size, from 1Gi to 4Gi.")
    @Nullable
    String hotBudget;

    @Option(
            names = "--fold-after",
            paramLabel = "TIME",
            description = "With parity: fold data that has rested this long, or never. A new volume's default: 2m.")
    @Nullable
    String foldAfter;

    @Option(
            names = "--min-replicas",
            paramLabel = "N",
            description = "Writes wait while fewer replicas are in sync. A new volume's default: 1.")
    @Nullable
    Integer minReplicas;

    @Option(
            names = "--replace-after",
            paramLabel = "TIME",
            description = "Replace a replica that is away this long, or never. A new volume's default: 10m.")
    @Nullable
    String replaceAfter;

    @Option(
            names = "--scrub-interval",
            paramLabel = "TIME",
            description = "The time between scrubs, or never. A new volume's default: 30d.")
    @Nullable
    String scrubInterval;

    @Option(
            names = "--iops-limit",
            paramLabel = "N",
            description = "The most reads, writes and unmaps in a second: 10 or more, or 0 for no limit.")
    @Nullable
    Long iopsLimit;

    @Option(
            names = "--bandwidth-limit",
            paramLabel = "SIZE",
            description = "The most bytes in a second, such as 100Mi: 1Mi or more, or 0 for no limit.")
    @Nullable
    String bandwidthLimit;

    @Option(
            names = "--rebuild-limit",
            paramLabel = "SIZE",
            description = "The most that a rebuild compares or copies in a second: 1Mi or more, or 0 for no limit.")
    @Nullable
    String rebuildLimit;

    @Option(
            names = "--snapshot-space-limit",
            paramLabel = "SIZE",
            description = "Refuse new snapshots while the existing ones hold this much, such as 10Gi. 0 for no limit.")
    @Nullable
    String snapshotSpaceLimit;

    @Option(
            names = "--locality",
            negatable = true,
            description = "Move a replica to the node that uses the volume, if it has a pool that fits.")
    @Nullable
    Boolean locality;

    @Option(
            names = "--shared",
            negatable = true,
            description = "Let several nodes attach the volume at once. It changes only while the volume is detached.")
    @Nullable
    Boolean shared;

    @Option(
            names = "--pool-selector",
            paramLabel = "LABELS",
            description = "Put new replicas only in pools that, or whose nodes, have these labels: disk=ssd,rack=a."
                    + " Empty for any pool.")
    @Nullable
    String poolSelector;

    boolean setsReplicas() {
        return replicas != null || parity != null;
    }

    boolean isEmpty() {
        return replicas == null
                && parity == null
                && hotBudget == null
                && foldAfter == null
                && minReplicas == null
                && replaceAfter == null
                && scrubInterval == null
                && iopsLimit == null
                && bandwidthLimit == null
                && rebuildLimit == null
                && snapshotSpaceLimit == null
                && poolSelector == null
                && locality == null
                && shared == null;
    }

    BlockVolumeSpec applyTo(BlockVolumeSpec before) {
        if (minReplicas != null && minReplicas < 1) {
            throw new UserError(ErrorKind.INVALID, "--min-replicas must be at least 1, not " + minReplicas);
        }
        String scheme = parity;
        BlockVolumeSpec spec = scheme == null
                ? before
                : scheme.isEmpty()
                        ? before.withParity("")
                        : before.withParityScheme(UserError.checked(() -> ParityScheme.parse(scheme)));
        if ((hotBudget != null || foldAfter != null) && spec.parity().isEmpty()) {
            throw new UserError(ErrorKind.INVALID, "--hot-budget and --fold-after are for volumes with --parity");
        }
        spec = replicas == null ? spec : spec.withReplicas(replicas);
        spec = hotBudget == null ? spec : spec.withHotBudget(hotBudget);
        spec = foldAfter == null ? spec : spec.withFoldAfter(foldAfter);
        spec = minReplicas == null ? spec : spec.withMinReplicas(minReplicas);
        spec = replaceAfter == null ? spec : spec.withReplaceAfter(replaceAfter);
        spec = iopsLimit == null ? spec : spec.withIopsLimit(iopsLimit);
        spec = bandwidthLimit == null ? spec : spec.withBandwidthLimit(bandwidthLimit);
        spec = rebuildLimit == null ? spec : spec.withRebuildLimit(rebuildLimit);
        spec = snapshotSpaceLimit == null ? spec : spec.withSnapshotSpaceLimit(snapshotSpaceLimit);
        spec = poolSelector == null ? spec : spec.withPoolSelector(Labels.parse(poolSelector));
        spec = locality == null ? spec : spec.withLocality(locality);
        spec = shared == null ? spec : spec.withShared(shared);
        return scrubInterval == null ? spec : spec.withScrubInterval(scrubInterval);
    }
}
