package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A replicated block volume. Clients write the spec, by compare-and-set on the resource version, and read the status.
 * Instances from a store or a cache are shared: change a copy from {@link #withSpec}.
 *
 * <ul>
 *   <li><b>Create</b> {@code BlockVolume.of(name, BlockVolumeSpec.of(bytes, replicas))}, and wait for {@link #usable}.
 *       While it waits, {@code status().message()} says why. It has no room if the condition {@code Placed} is false.
 *   <li><b>Attach:</b> if {@code spec.attachment} is null, set it to {@code AttachmentRequest.to(node)}. If it names
 *       that node already, leave it. If it names another, the volume is in use. Then wait for {@link #servingOn}, and
 *       give up if {@link #attachmentFailure} is present.
 *   <li><b>Force an attach</b> by replacing {@code spec.attachment} whatever it was. The old node is fenced by the time
 *       that the new one serves, and is never waited for.
 *   <li><b>Detach:</b> set {@code spec.attachment} to null, and wait for {@link #detached}. That needs no agent.
 *   <li><b>Share:</b> with {@code spec.shared}, add {@code SharerRequest.to(node, readOnly)} to {@code spec.attachments},
 *       and wait for {@link #servingOn}. To detach a node, remove its request and wait for {@link #released}.
 *   <li><b>Scrub:</b> set {@code spec.scrubRequest} to a new value, and wait until {@code status.scrub.answered} has
 *       it.
 *   <li><b>Clone:</b> create it with {@code spec.source}, and at least the source's size.
 *   <li><b>Expand:</b> raise {@code spec.size}, and wait for {@link #expanded}. On an {@link #expansionRefusal} every
 *       size is unchanged: put {@code spec.size} back, or the volume grows when there is room.
 *   <li><b>Revert:</b> set {@code spec.revert} to {@code RevertRequest.to(snapshot)}, and wait for
 *       {@link #revertOutcome}.
 *   <li><b>Move</b> a replica: set {@code spec.move}, and wait for {@link #moveOutcome}.
 *   <li><b>Delete</b> the resource. It stays until it is detached and each replica is freed or its pool forgotten.
 * </ul>
 */
@JsonIgnoreProperties(ignoreUnknown = true)
@Group(Names.GROUP)
@Version(Names.VERSION)
@Plural("blockvolumes")
@ShortNames("bv")
@JsonClassDescription("A replicated block volume, served over iSCSI on the node that it is attached to.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@ValidationRule(
        value = "size(self.metadata.name) <= " + Names.VOLUME_LENGTH_MAX,
        message = "the name must have at most " + Names.VOLUME_LENGTH_MAX + " characters")
@ValidationRule(
        value = "self.spec.size == oldSelf.spec.size || !has(oldSelf.status) || !has(oldSelf.status.record) || "
                + "quantity(self.spec.size).add(4096).sub(oldSelf.status.sizeBytes).isGreaterThan(quantity('0'))",
        message = "a volume cannot shrink")
@ValidationRule(
        value = "!has(oldSelf.status) || !has(oldSelf.status.record) || !has(oldSelf.status.record.parity) || "
                + "!has(oldSelf.spec.parity) || (has(self.spec.parity) && self.spec.parity == oldSelf.spec.parity)",
        message = "the parity of a volume cannot be changed or removed")
@ValidationRule(
        value = "!has(oldSelf.status) || !has(oldSelf.status.record) || !has(oldSelf.status.record.parity) || "
                + "!has(self.status) || !has(self.status.record) || has(self.status.record.parity)",
        message = "the record has parity, which an operator of 0.1.0 must not erase")
@AdditionalPrinterColumn(name = "Size", jsonPath = ".spec.size")
@AdditionalPrinterColumn(name = "Replicas", jsonPath = ".spec.replicas", type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
        name = "In-Sync",
        jsonPath = ".status.inSyncReplicas",
        type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Node", jsonPath = ".spec.attachment.node")
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message", priority = 1)
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Claim", jsonPath = ".metadata.annotations.stowage\\.io/claim")
@AdditionalPrinterColumn(name = "Parity", jsonPath = ".spec.parity", priority = 1)
public final class BlockVolume extends CustomResource<BlockVolumeSpec, BlockVolumeStatus> {
    private static final long serialVersionUID = 1;

    /**
     * A volume to create. It has its finalizer already, which saves the planner a write.
     *
     * @throws IllegalArgumentException if the name or the spec is invalid
     */
    public static BlockVolume of(String name, BlockVolumeSpec spec) {
        Names.checkVolume(name);
        spec.validate();
        BlockVolume volume = new BlockVolume();
        volume.setMetadata(new ObjectMetaBuilder()
                .withName(name)
                .withFinalizers(Names.FINALIZER)
                .build());
        volume.setSpec(spec);
        return volume;
    }

    public String name() {
        return getMetadata().getName();
    }

    /** Never null, unlike {@link #getStatus}. */
    public BlockVolumeStatus status() {
        return Objects.requireNonNullElse(getStatus(), BlockVolumeStatus.NONE);
    }

    /** A copy, with metadata of its own that may be edited. */
    public BlockVolume withSpec(BlockVolumeSpec spec) {
        BlockVolume copy = new BlockVolume();
        copy.setMetadata(new ObjectMetaBuilder(getMetadata()).build());
        copy.setSpec(spec);
        copy.setStatus(getStatus());
        return copy;
    }

    /** A copy, with metadata of its own that may be edited. */
    public BlockVolume withStatus(BlockVolumeStatus status) {
        BlockVolume copy = withSpec(getSpec());
        copy.setStatus(status);
        return copy;
    }

    /** The UUID that its replicas and its LUN carry; empty until it is placed. */
    public String volumeId() {
        VolumeRecord record = status().record();
        return record == null ? "" : record.volumeId();
    }

    public boolean usable() {
        BlockVolumeStatus.Phase phase = status().phase();
        return phase == BlockVolumeStatus.Phase.HEALTHY || phase == BlockVolumeStatus.Phase.DEGRADED;
    }

    /** The attachment that answers the present spec, serving or not. */
    public Optional<Attachment> requestedAttachment() {
        return Optional.ofNullable(status().record())
                .map(VolumeRecord::attachment)
                .filter(attachment -> attachment.answers(getSpec().attachment()));
    }

    /** Whether the spec asks for this node, and the LUN of that very attachment accepts logins there. */
    public boolean servingOn(String node) {
        if (getSpec().shared()) {
            return requestedSharer(node)
                    .filter(sharer -> !sharer.failed())
                    .flatMap(sharer ->
                            sharedTarget().map(target -> target.sharers().get(sharer.id())))
                    .orElse(false);
        }
        return requestedAttachment()
                        .filter(attachment -> attachment.node().equals(node) && !attachment.failed())
                        .isPresent()
                && requestedTarget(TargetStatus.State.SERVING).isPresent();
    }

    /** The sharer that answers the present spec's request for that node, serving or not. */
    public Optional<Sharer> requestedSharer(String node) {
        return getSpec()
                .sharerOn(node)
                .flatMap(request -> status().sharers().stream()
                        .filter(sharer -> sharer.answers(request))
                        .findFirst());
    }

    /** The nodes whose attachment, as the spec asks for it, has failed for good. Each has the attachment's UUID. */
    public Map<String, String> failedAttachments() {
        Map<String, String> failed = new TreeMap<>();
        requestedAttachment()
                .filter(Attachment::failed)
                .ifPresent(attachment -> failed.put(attachment.node(), attachment.id()));
        for (String node : getSpec().attachedNodes()) {
            requestedSharer(node).filter(Sharer::failed).ifPresent(sharer -> failed.put(node, sharer.id()));
        }
        return failed;
    }

    /** Whether the record gives that node a LUN. */
    public boolean grantedTo(String node) {
        return status().sharers().isEmpty()
                ? status().attachment()
                        .filter(attachment ->
                                attachment.exported() && attachment.node().equals(node))
                        .isPresent()
                : status().sharers().stream().anyMatch(sharer -> sharer.node().equals(node));
    }

    /** Whether the node has no LUN, and can change nothing that the nodes which are still attached will read. */
    public boolean released(String node) {
        List<String> ids = status().sharers().stream().map(Sharer::id).toList();
        return !getSpec().attachedNodes().contains(node)
                && !grantedTo(node)
                && (ids.isEmpty()
                        || sharedTarget()
                                .filter(target ->
                                        ids.containsAll(target.sharers().keySet()))
                                .isPresent());
    }

    /** The target of a volume with sharers, if it serves. */
    private Optional<TargetStatus> sharedTarget() {
        return status().attachment()
                .filter(attachment ->
                        !attachment.failed() && !status().sharers().isEmpty())
                .flatMap(attachment -> targetOf(attachment, TargetStatus.State.SERVING));
    }

    /** Why that node's requested attachment will not serve without help. */
    public Optional<String> attachmentFailure(String node) {
        return attachmentFailure()
                .or(() -> requestedSharer(node)
                        .filter(Sharer::failed)
                        .map(_ -> "writes were lost under a consumer on " + node
                                + "; detach that node and attach it again"));
    }

    /** Why the requested attachment will not serve without help. */
    public Optional<String> attachmentFailure() {
        VolumeRecord record = status().record();
        if (record != null && !record.halted().isEmpty()) {
            return Optional.of(record.halted());
        }
        if (BackupMarks.restoring(this)) {
            return Optional.of("it is being restored, or is a standby that needs `stowage backup promote`");
        }
        if (requestedAttachment().filter(Attachment::failed).isPresent()) {
            return Optional.of("every replica lost unflushed writes; detach the volume and attach it again");
        }
        return requestedTarget(TargetStatus.State.FAILED).map(TargetStatus::message);
    }

    /** Whether no node is asked, or has the right, to export the volume. */
    public boolean detached() {
        VolumeRecord record = status().record();
        Attachment attachment = record == null ? null : record.attachment();
        return getSpec().attachedNodes().isEmpty() && (attachment == null || !attachment.exported());
    }

    /** Whether it is what remains of a deleted volume, kept for its snapshots. Lists leave it out. */
    public boolean holder() {
        return Names.ofHolder(name());
    }

    /** Whether the volume, and its LUN if one is served, has the size that the spec asks for. */
    public boolean expanded() {
        long wanted = getSpec().sizeBytes();
        return status().record() != null
                && status().sizeBytes() >= wanted
                && requestedTarget(TargetStatus.State.SERVING)
                        .or(this::sharedTarget)
                        .filter(target -> target.sizeBytes() < wanted)
                        .isEmpty();
    }

    /** Why the volume cannot grow to the size of the present spec. */
    public Optional<String> expansionRefusal() {
        return status().condition(BlockVolumeStatus.RESIZED)
                .filter(resized -> Objects.equals(
                        resized.getObservedGeneration(), getMetadata().getGeneration()))
                .filter(resized -> BlockVolumeStatus.NO_ROOM.equals(resized.getReason()))
                .map(Condition::getMessage);
    }

    /** Present once the revert that the spec asks for is over, done or not. */
    public Optional<RevertStatus> revertOutcome() {
        RevertRequest requested = getSpec().revert();
        return Optional.ofNullable(status().revert())
                .filter(answer -> requested != null
                        && answer.finished()
                        && answer.request().equals(requested.request()));
    }

    /** Present once the move that the spec asks for is over, done or not. */
    public Optional<MoveStatus> moveOutcome() {
        MoveRequest requested = getSpec().move();
        return Optional.ofNullable(status().move())
                .filter(answer -> requested != null
                        && !answer.running()
                        && answer.request().equals(requested.request()));
    }

    /** Whether the spec asks for a move that is not over. */
    public boolean moving() {
        return getSpec().move() != null && moveOutcome().isEmpty();
    }

    private Optional<TargetStatus> requestedTarget(TargetStatus.State state) {
        return requestedAttachment().flatMap(attachment -> targetOf(attachment, state));
    }

    private Optional<TargetStatus> targetOf(Attachment attachment, TargetStatus.State state) {
        return Optional.ofNullable(status().target())
                .filter(target -> target.attachmentId().equals(attachment.id()) && target.state() == state);
    }

    /** Whether it has exactly the replicas and the shards that its spec asks for, all in sync. */
    public boolean complete() {
        BlockVolumeStatus status = status();
        int shards = status.parity() == null ? 0 : status.parity().inSyncShards();
        return status.replicas().size() == getSpec().membersWanted()
                && status.inSyncReplicas() + shards == getSpec().membersWanted();
    }

    /** Why it cannot get this spec, whatever room there is. */
    public Optional<String> parityRefusal(BlockVolumeSpec spec) {
        return status().parityScheme()
                .filter(scheme -> !scheme.toString().equals(spec.parity()))
                .map(scheme -> "volume " + name() + " has parity " + scheme
                        + ", which cannot be changed or removed: restore a backup of it into a new volume");
    }
}
