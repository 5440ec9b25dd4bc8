package io.stowage.crds;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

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

    /** Throws an {@link IllegalArgumentException} unless this is a valid group for the snapshot of that name. */
    public void checkFor(String snapshot) {
        Names.checkSnapshotGroup(name);
        if (snapshots.size() > MEMBERS_MAX) {
            throw new IllegalArgumentException(
                    "a group has at most " + MEMBERS_MAX + " snapshots, not " + snapshots.size());
        }
        snapshots.forEach(Names::checkSnapshot);
        if (Set.copyOf(snapshots).size() < snapshots.size()) {
            throw new IllegalArgumentException("group " + name + " lists a snapshot twice");
        }
        if (!snapshots.contains(snapshot)) {
            throw new IllegalArgumentException("group " + name + " does not list the snapshot " + snapshot);
        }
    }

    /** The snapshots to create, in the order of the volumes. Throws an {@link IllegalArgumentException} for bad input. */
    public static List<BlockSnapshot> members(String name, List<String> volumes, boolean freeze) {
        Names.checkSnapshotGroup(name);
        if (volumes.isEmpty() || volumes.size() > MEMBERS_MAX) {
            throw new IllegalArgumentException("a group has 1 to " + MEMBERS_MAX + " volumes, not " + volumes.size());
        }
        for (String volume : volumes) {
            Names.checkVolume(volume);
            if (Collections.frequency(volumes, volume) > 1) {
                throw new IllegalArgumentException("volume " + volume + " is named twice");
            }
        }
        SnapshotGroup group = new SnapshotGroup(
                name, volumes.stream().map(volume -> memberName(name, volume)).toList());
        return volumes.stream()
                .map(volume -> BlockSnapshot.of(memberName(name, volume), new BlockSnapshotSpec(volume, group, freeze)))
                .toList();
    }

    /** GROUP-VOLUME. If that is too long, a hash of it replaces its end. */
    public static String memberName(String group, String volume) {
        String whole = group + "-" + volume;
        if (whole.length() <= Names.VOLUME_LENGTH_MAX) {
            return whole;
        }
        String hash = UUID.nameUUIDFromBytes(whole.getBytes(UTF_8)).toString().replace("-", "");
        return whole.substring(0, Names.VOLUME_LENGTH_MAX - hash.length()) + hash;
    }
}
