package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What to take a snapshot of. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@ValidationRule(value = "self.volume == oldSelf.volume", message = "volume cannot be changed")
// Any order is accepted, since Stowage writes the names back sorted.
@ValidationRule(
        value = "has(self.group) == has(oldSelf.group) && (!has(self.group) || (self.group.name == oldSelf.group.name"
                + " && self.group.snapshots.all(s, s in oldSelf.group.snapshots)"
                + " && oldSelf.group.snapshots.all(s, s in self.group.snapshots)))",
        message = "group cannot be changed")
@ValidationRule(
        value = "(has(self.freeze) && self.freeze) == (has(oldSelf.freeze) && oldSelf.freeze)",
        message = "freeze cannot be changed")
public record BlockSnapshotSpec(
        @JsonPropertyDescription("The name of the BlockVolume.") @Required @Size(min = 1, max = Names.VOLUME_LENGTH_MAX)
        String volume,

        @JsonPropertyDescription("The snapshots of other volumes that are taken at the same instant.") @Nullable
        SnapshotGroup group,

        @JsonPropertyDescription("Freeze the volume's mounted filesystem while the snapshot is taken.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        boolean freeze) {

    public BlockSnapshotSpec {
        volume = Objects.requireNonNullElse(volume, "");
    }

    /** The fields of version 0.1.0. */
    public BlockSnapshotSpec(String volume) {
        this(volume, null, false);
    }
}
