package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the user wants of a volume. Begin with {@link #of}. Text that is not set is empty, never null. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(
        value = "has(self.source) == has(oldSelf.source) && (!has(self.source) || self.source == oldSelf.source)",
        message = "source cannot be changed")
@ValidationRule(
        value = "!quantity(self.size).isLessThan(quantity('1Mi')) && "
                + "!quantity(self.size).isGreaterThan(quantity('64Ti'))",
        message = "size must be from 1Mi to 64Ti")
@ValidationRule(value = "self.minReplicas <= self.replicas", message = "minReplicas must not exceed replicas")
@ValidationRule(
        value = "!has(self.bandwidthLimit) || self.bandwidthLimit == '0' || "
                + "(!quantity(self.bandwidthLimit).isLessThan(quantity('1Mi')) && "
                + "!quantity(self.bandwidthLimit).isGreaterThan(quantity('1Ti')))",
        message = "bandwidthLimit must be 0, or from 1Mi to 1Ti")
@ValidationRule(
        value = "!has(self.rebuildLimit) || self.rebuildLimit == '0' || "
                + "(!quantity(self.rebuildLimit).isLessThan(quantity('1Mi')) && "
                + "!quantity(self.rebuildLimit).isGreaterThan(quantity('1Ti')))",
        message = "rebuildLimit must be 0, or from 1Mi to 1Ti")
@ValidationRule(
        value = "!has(self.snapshotSpaceLimit) || self.snapshotSpaceLimit == '0' || "
                + "(!quantity(self.snapshotSpaceLimit).isLessThan(quantity('1Mi')) && "
                + "!quantity(self.snapshotSpaceLimit).isGreaterThan(quantity('1Pi')))",
        message = "snapshotSpaceLimit must be 0, or a size from 1Mi to 1Pi")
@ValidationRule(
        value = "!has(self.iopsLimit) || self.iopsLimit == 0 || self.iopsLimit >= 10",
        message = "iopsLimit must be 0, or at least 10")
@ValidationRule(
        value = "!has(self.parity) || self.replicas == (self.parity.endsWith('1') ? 2 : 3)",
        message = "with parity k+m, replicas must be m + 1")
@ValidationRule(
        value = "!has(self.hotBudget) || (!quantity(self.hotBudget).isLessThan(quantity('64Ki')) && "
                + "!quantity(self.hotBudget).isGreaterThan(quantity('64Gi')))",
        message = "hotBudget must be from 64Ki to 64Gi")
@ValidationRule(
        value =
                "has(self.shared) && self.shared ? !has(self.attachment) && !has(self.nfsClients) : !has(self.attachments)",
        message = "a shared volume has attachments, and any other has attachment and nfsClients")
@ValidationRule(
        value = "!has(self.attachments) || self.attachments.all(a, self.attachments.exists_one(b, a.node == b.node))",
        message = "attachments must name each node once")
@ValidationRule(
        value = "!has(oldSelf.attachments) || (has(self.shared) && self.shared)",
        message = "the volume must stay shared while it has attachments")
@Withers
public record BlockVolumeSpec(
        @JsonPropertyDescription(
                "The size, such as 10Gi or 500M, from 1Mi to 64Ti. It is rounded up to a multiple of 4 KiB."
                        + " Raising it expands the volume.")
        @Required
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String size,

        @JsonPropertyDescription("The number of copies, each on its own node. A change adds or removes replicas.")
        @Required
        @Min(1)
        @Max(BlockVolumeSpec.REPLICAS_MAX)
        int replicas,

        @JsonPropertyDescription("Writes wait while fewer replicas than this are in sync.")
        @Default("1")
        @Min(1)
        @Max(BlockVolumeSpec.REPLICAS_MAX)
        int minReplicas,

        @JsonPropertyDescription("The node that gets one of the replicas, if it has a pool that fits.")
        String preferredNode,

        @JsonPropertyDescription("Labels that a pool, or else its node, must have to get a new replica.")
        Map<String, String> poolSelector,

        @JsonPropertyDescription(
                "Where the volume is served. Removing it detaches the volume; changing it moves the volume at"
                        + " once and fences the old node.")
        @Nullable
        AttachmentRequest attachment,

        @JsonPropertyDescription(
                "Set by the CSI driver when the volume is first used raw. The driver never formats a volume "
                        + "that has it set.")
        boolean formatted,

        @JsonPropertyDescription(
                "How long a replica may be away before another takes its place, such as 90s, 10m or never. "
                        + "The default is 10m.")
        @Pattern(Durations.PATTERN)
        String replaceAfter,

        @JsonPropertyDescription("The time between scrubs, such as 12h, 7d or never. The default is 30d.")
        @Pattern(Durations.PATTERN)
        String scrubInterval,

        @JsonPropertyDescription(
                "Each new value starts one scrub, which is done when status.scrub.answered has that value.")
        @Size(max = 64)
        String scrubRequest,

        @JsonPropertyDescription("What a clone starts from. Without it, the volume starts empty.") @Nullable
        VolumeSource source,

        @JsonPropertyDescription(
                "Gives a detached volume the content of one of its snapshots. The answer is in status.revert.")
        @Nullable
        RevertRequest revert,

        @JsonPropertyDescription("The most reads, writes and unmaps in a second. Zero for no limit.")
        @Min(0)
        @Max(BlockVolumeSpec.IOPS_LIMIT_MAX)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        long iopsLimit,

        @JsonPropertyDescription("The most bytes read and written in a second, such as 100Mi. Zero for no limit.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String bandwidthLimit,

        @JsonPropertyDescription("Move a replica to the node that uses the volume, if that node has a pool that fits.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean locality,

        @JsonPropertyDescription(
                "The most bytes that a rebuild compares or copies in a second, such as 100Mi. Zero for no limit.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String rebuildLimit,

        @JsonPropertyDescription(
                "New snapshots are refused while status.snapshotSpace.heldBytes is at least this, such as 10Gi. "
                        + "Zero for no limit.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String snapshotSpaceLimit,

        @JsonPropertyDescription(
                "Moves one replica to another pool. Removing it cancels the move. The answer is in status.move.")
        @Nullable
        MoveRequest move,

        @JsonPropertyDescription(
                "Keeps the data as k shards and m of parity, each on its own node, as in 4+2. The replicas then hold only recent writes, and must be m + 1. Setting it converts a mirrored volume, for good.")
        @Pattern(ParityScheme.PATTERN)
        String parity,

        @JsonPropertyDescription(
                "With parity: what each replica may hold before writes run at the speed of the fold, from 64Ki to 64Gi. The default is a 32nd of the size, from 1Gi to 4Gi.")
        @Pattern(Sizes.PATTERN)
        @Size(max = 32)
        String hotBudget,

        @JsonPropertyDescription(
                "With parity: how long data rests on the replicas before it is folded without need, such as 30s, 1h or never. The default is 2m.")
        @Pattern(Durations.PATTERN)
        String foldAfter,

        @JsonPropertyDescription("The volume may be attached to several nodes at once, through attachments.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean shared,

        @JsonPropertyDescription("The nodes that a shared volume is served on. Removing one detaches and fences it.")
        @Size(max = BlockVolumeSpec.SHARERS_MAX)
        List<SharerRequest> attachments,

        @JsonPropertyDescription(
                "The nodes that mount the volume's files over NFS. While there are any, the operator runs a server, to whose node the volume is attached.")
        @Size(max = NfsServers.CLIENTS_MAX)
        List<String> nfsClients)
        implements BlockVolumeSpecBuilder.With {

    public BlockVolumeSpec {
        size = Objects.requireNonNullElse(size, "");
        preferredNode = Objects.requireNonNullElse(preferredNode, "");
        poolSelector = poolSelector == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(poolSelector));
        replaceAfter = Objects.requireNonNullElse(replaceAfter, "");
        scrubInterval = Objects.requireNonNullElse(scrubInterval, "");
        scrubRequest = Objects.requireNonNullElse(scrubRequest, "");
        bandwidthLimit = Objects.requireNonNullElse(bandwidthLimit, "");
        minReplicas = minReplicas == 0 ? 1 : minReplicas;
        rebuildLimit = Objects.requireNonNullElse(rebuildLimit, "");
        snapshotSpaceLimit = Objects.requireNonNullElse(snapshotSpaceLimit, "");
        parity = Objects.requireNonNullElse(parity, "");
        hotBudget = Objects.requireNonNullElse(hotBudget, "");
        foldAfter = Objects.requireNonNullElse(foldAfter, "");
        attachments = attachments == null ? List.of() : List.copyOf(attachments);
        nfsClients = nfsClients == null ? List.of() : List.copyOf(nfsClients);
    }

    /** The fields of version 0.1.0. */
    public BlockVolumeSpec(
            String size,
            int replicas,
            int minReplicas,
            String preferredNode,
            Map<String, String> poolSelector,
            @Nullable AttachmentRequest attachment,
            boolean formatted,
            String replaceAfter,
            String scrubInterval,
            String scrubRequest,
            @Nullable VolumeSource source,
            @Nullable RevertRequest revert,
            long iopsLimit,
            String bandwidthLimit,
            boolean locality) {
        this(
                size,
                replicas,
                minReplicas,
                preferredNode,
                poolSelector,
                attachment,
                formatted,
                replaceAfter,
                scrubInterval,
                scrubRequest,
                source,
                revert,
                iopsLimit,
                bandwidthLimit,
                locality,
                "",
                "",
                null,
                "",
                "",
                "",
                false,
                List.of(),
                List.of());
    }

    public static final int REPLICAS_MAX = 5;
    public static final int SHARERS_MAX = 64;
    public static final int IOPS_LIMIT_MAX = 100_000_000;
    /** With less, queued commands would time out. */
    private static final int IOPS_LIMIT_MIN = 10;

    private static final long BANDWIDTH_LIMIT_MIN = 1L << 20;
    private static final long BANDWIDTH_LIMIT_MAX = 1L << 40;
    /** A smaller number was probably meant as a count of snapshots. */
    private static final long SNAPSHOT_SPACE_LIMIT_MIN = 1L << 20;

    private static final long SNAPSHOT_SPACE_LIMIT_MAX = 1L << 50;

    private static final long HOT_BUDGET_MIN = 64L << 10;

    /** A target keeps a map of what is hot on its heap. */
    private static final long HOT_BUDGET_MAX = 64L << 30;

    private static final Duration FOLD_AFTER_DEFAULT = Duration.ofMinutes(2);

    public static BlockVolumeSpec of(long sizeBytes, int replicas) {
        return new BlockVolumeSpec(
                Sizes.format(sizeBytes), replicas, 1, "", Map.of(), null, false, "", "", "", null, null, 0, "", false);
    }

    /** The size as it is served: rounded up to whole blocks. */
    public long sizeBytes() {
        return Sizes.volumeBytes(Sizes.parse(size));
    }

    /** Zero for no limit. */
    public long bytesPerSecondLimit() {
        return bandwidthLimit.isEmpty() ? 0 : Sizes.parse(bandwidthLimit);
    }

    /** Zero for no limit. */
    public long rebuildBytesPerSecondLimit() {
        return rebuildLimit.isEmpty() ? 0 : Sizes.parse(rebuildLimit);
    }

    /** Zero for no limit. */
    public long snapshotBytesLimit() {
        return snapshotSpaceLimit.isEmpty() ? 0 : Sizes.parse(snapshotSpaceLimit);
    }

    /** Whether the volume starts from a BlockSnapshot. */
    public boolean restores() {
        return source != null && !source.snapshot().isEmpty();
    }

    /** Empty for a mirrored volume. */
    public Optional<ParityScheme> parityScheme() {
        return parity.isEmpty() ? Optional.empty() : Optional.of(ParityScheme.parse(parity));
    }

    /** The spec with that parity, and with the replicas that go with it. */
    public BlockVolumeSpec withParityScheme(ParityScheme scheme) {
        return with().parity(scheme.toString()).replicas(scheme.replicas()).build();
    }

    /** The budget at that size of the volume. */
    public long hotBudgetBytes(long volumeBytes) {
        return hotBudget.isEmpty() ? Math.clamp(volumeBytes / 32, 1L << 30, 4L << 30) : Sizes.parse(hotBudget);
    }

    /** Empty for never. */
    public Optional<Duration> foldDelay() {
        return Durations.parse(foldAfter, FOLD_AFTER_DEFAULT);
    }

    /** The nodes that are to have a LUN of the volume. */
    public List<String> attachedNodes() {
        return attachment != null
                ? List.of(attachment.node())
                : attachments.stream().map(SharerRequest::node).toList();
    }

    /** The nodes that use the volume, through a LUN or over NFS. */
    public List<String> usingNodes() {
        return Stream.concat(attachedNodes().stream(), nfsClients.stream())
                .distinct()
                .toList();
    }

    public Optional<SharerRequest> sharerOn(String node) {
        return attachments.stream()
                .filter(request -> request.node().equals(node))
                .findFirst();
    }

    /** Adds the request, or puts it in the place of that node's. */
    public BlockVolumeSpec withSharer(SharerRequest request) {
        return withAttachments(Stream.concat(withoutSharer(request.node()).attachments().stream(), Stream.of(request))
                .toList());
    }

    public BlockVolumeSpec withoutSharer(String node) {
        return withAttachments(attachments.stream()
                .filter(request -> !request.node().equals(node))
                .toList());
    }

    /** The replicas and the shards. */
    public int membersWanted() {
        return replicas + parityScheme().map(ParityScheme::shards).orElse(0);
    }

    /** Throws an {@link IllegalArgumentException} that names the first invalid field. */
    public void validate() {
        Sizes.volumeBytes(Sizes.parse(size));
        if (replicas < 1 || replicas > REPLICAS_MAX) {
            throw new IllegalArgumentException("replicas must be from 1 to " + REPLICAS_MAX + ", not " + replicas);
        }
        if (minReplicas < 1 || minReplicas > replicas) {
            throw new IllegalArgumentException(
                    "minReplicas must be from 1 to replicas (" + replicas + "), not " + minReplicas);
        }
        if (attachment != null) {
            Names.checkNode(attachment.node());
        }
        checkSharing();
        checkParity();
        Durations.check("replaceAfter", replaceAfter);
        Durations.check("scrubInterval", scrubInterval);
        if (source != null) {
            source.validate();
        }
        if (revert != null) {
            Names.checkSnapshot(revert.snapshot());
        }
        if (move != null) {
            move.validate();
        }
        if (iopsLimit != 0 && (iopsLimit < IOPS_LIMIT_MIN || iopsLimit > IOPS_LIMIT_MAX)) {
            throw new IllegalArgumentException(
                    "iopsLimit must be 0, or from " + IOPS_LIMIT_MIN + " to " + IOPS_LIMIT_MAX + ", not " + iopsLimit);
        }
        checkRate("bandwidthLimit", bandwidthLimit, bytesPerSecondLimit());
        checkRate("rebuildLimit", rebuildLimit, rebuildBytesPerSecondLimit());
        long snapshotBytes = snapshotBytesLimit();
        if (snapshotBytes != 0
                && (snapshotBytes < SNAPSHOT_SPACE_LIMIT_MIN || snapshotBytes > SNAPSHOT_SPACE_LIMIT_MAX)) {
            throw new IllegalArgumentException(
                    "snapshotSpaceLimit must be 0, or a size from 1Mi to 1Pi, not " + snapshotSpaceLimit);
        }
    }

    private void checkSharing() {
        if (shared ? attachment != null || !nfsClients.isEmpty() : !attachments.isEmpty()) {
            throw new IllegalArgumentException(
                    "a shared volume has attachments, and any other has attachment and nfsClients");
        }
        if (attachments.size() > SHARERS_MAX || nfsClients.size() > NfsServers.CLIENTS_MAX) {
            throw new IllegalArgumentException("a volume can be attached to " + SHARERS_MAX
                    + " nodes at most, or mounted over NFS by " + NfsServers.CLIENTS_MAX);
        }
        if (attachedNodes().stream().distinct().count() < attachments.size()) {
            throw new IllegalArgumentException("attachments must name each node once");
        }
        attachments.forEach(request -> Names.checkNode(request.node()));
        nfsClients.forEach(Names::checkNode);
    }

    private void checkParity() {
        parityScheme().ifPresent(scheme -> {
            if (!parity.equals(scheme.toString())) {
                throw new IllegalArgumentException("parity must have no spaces: " + scheme);
            }
            if (replicas != scheme.replicas()) {
                throw new IllegalArgumentException(
                        "a volume with parity " + scheme + " has " + scheme.replicas() + " replicas, not " + replicas);
            }
        });
        if (hotBudgetBytes(0) < HOT_BUDGET_MIN || hotBudgetBytes(0) > HOT_BUDGET_MAX) {
            throw new IllegalArgumentException("hotBudget must be from 64Ki to 64Gi, not " + hotBudget);
        }
        Durations.check("foldAfter", foldAfter);
    }

    private static void checkRate(String field, String text, long bytesPerSecond) {
        if (bytesPerSecond != 0 && (bytesPerSecond < BANDWIDTH_LIMIT_MIN || bytesPerSecond > BANDWIDTH_LIMIT_MAX)) {
            throw new IllegalArgumentException(field + " must be 0, or from 1Mi to 1Ti, not " + text);
        }
    }

    public BlockVolumeSpec withSizeBytes(long bytes) {
        return withSize(Sizes.format(bytes));
    }
}
