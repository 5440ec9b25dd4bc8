package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Objects;

/**
 * The content of a volume at one instant. Instances from a store or a cache are shared: change a copy.
 *
 * <ul>
 *   <li><b>Create</b> {@code BlockSnapshot.of(name, volume)}, and wait for {@link #ready}; give up on {@link #failed}.
 *   <li><b>Delete</b> the resource. It stays until its copies are freed. Deleting its volume does not affect it.
 * </ul>
 */
@JsonIgnoreProperties(ignoreUnknown = true)
@Group(Names.GROUP)
@Version(Names.VERSION)
@Plural("blocksnapshots")
@ShortNames("bsnap")
@JsonClassDescription("The content of a block volume at one instant, kept on each of its replicas.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@ValidationRule(
        value = "size(self.metadata.name) <= " + Names.VOLUME_LENGTH_MAX,
        message = "the name must have at most " + Names.VOLUME_LENGTH_MAX + " characters")
@AdditionalPrinterColumn(name = "Volume", jsonPath = ".spec.volume")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Size", jsonPath = ".status.sizeBytes", type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Own", jsonPath = ".status.ownBytes", type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message", priority = 1)
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class BlockSnapshot extends CustomResource<BlockSnapshotSpec, BlockSnapshotStatus> {
    private static final long serialVersionUID = 1;

    /** A snapshot to create. Throws an {@link IllegalArgumentException} if a name is invalid. */
    public static BlockSnapshot of(String name, String volume) {
        return of(name, new BlockSnapshotSpec(volume));
    }

    /** The same, in a group or with a freeze. */
    public static BlockSnapshot of(String name, BlockSnapshotSpec spec) {
        Names.checkSnapshot(name);
        Names.checkVolume(spec.volume());
        BlockSnapshot snapshot = new BlockSnapshot();
        snapshot.setMetadata(new ObjectMetaBuilder()
                .withName(name)
                .withFinalizers(Names.FINALIZER)
                .build());
        snapshot.setSpec(spec);
        return snapshot;
    }

    public String name() {
        return getMetadata().getName();
    }

    /** Never null, unlike {@link #getStatus}. */
    public BlockSnapshotStatus status() {
        return Objects.requireNonNullElse(getStatus(), BlockSnapshotStatus.NONE);
    }

    /** A copy, with metadata of its own that may be edited. */
    public BlockSnapshot withStatus(BlockSnapshotStatus status) {
        BlockSnapshot copy = new BlockSnapshot();
        copy.setMetadata(new ObjectMetaBuilder(getMetadata()).build());
        copy.setSpec(getSpec());
        copy.setStatus(status);
        return copy;
    }

    public boolean ready() {
        return status().phase() == BlockSnapshotStatus.Phase.READY;
    }

    public boolean failed() {
        return status().phase() == BlockSnapshotStatus.Phase.FAILED;
    }

    /** Whether it may still be taken: it has not been, has not failed, and is not being deleted. */
    public boolean undecided() {
        return status().takenAt().isEmpty() && !failed() && !isMarkedForDeletion();
    }

    /** Empty if it is in no group. */
    public String groupName() {
        SnapshotGroup group = getSpec().group();
        return group == null ? "" : group.name();
    }

    /** Whether the planner made it for a clone of a volume, and will delete it again. Lists leave it out. */
    public boolean temporary() {
        return !Names.annotation(this, Names.FOR_CLONE_ANNOTATION).isEmpty();
    }
}
