package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import java.util.Objects;

/** The snapshots that are taken at one instant with this one. All of them succeed, or all fail. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotGroup(
        @JsonPropertyDescription("The name of the group.") @Required @Size(min = 1, max = Names.VOLUME_LENGTH_MAX)
        String name,

        @JsonPropertyDescription("The names of all its BlockSnapshots, this one included. Each is of another volume.")
        @Required
        @Size(min = 1, max = SnapshotGroup.MEMBERS_MAX)
        List<@Size(max = Names.VOLUME_LENGTH_MAX) String> snapshots) {
    public static final int MEMBERS_MAX = 32;

    public SnapshotGroup {
        name = Objects.requireNonNullElse(name, "");
        snapshots = snapshots == null ? List.of() : snapshots.stream().sorted().toList();
    }
}
