package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** What a volume's snapshots take on one of its replicas, as last counted. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record SnapshotSpace(
        @JsonPropertyDescription(
                "What the snapshots hold that the volume no longer does. spec.snapshotSpaceLimit applies to it.")
        long heldBytes,

        @JsonPropertyDescription("The UUID of the replica that keeps these figures up to date, if one does.")
        String countedOn,

        @JsonPropertyDescription("The snapshots that were counted.")
        List<SnapshotSize> snapshots) {

    public SnapshotSpace {
        countedOn = Objects.requireNonNullElse(countedOn, "");
        snapshots = snapshots == null ? List.of() : List.copyOf(snapshots);
    }

    public Optional<Long> ownBytes(long serial) {
        return snapshots.stream()
                .filter(size -> size.serial() == serial)
                .findFirst()
                .map(SnapshotSize::ownBytes);
    }

    SnapshotSpace plus(SnapshotSpace other, int times) {
        List<SnapshotSize> sizes = Stream.concat(snapshots.stream(), other.snapshots.stream())
                .map(SnapshotSize::serial)
                .distinct()
                .sorted()
                .map(serial -> new SnapshotSize(
                        serial,
                        ownBytes(serial)
                                .flatMap(own -> other.ownBytes(serial).map(more -> own + times * more))
                                .orElse(null)))
                .toList();
        return new SnapshotSpace(heldBytes + times * other.heldBytes, countedOn, sizes);
    }
}
