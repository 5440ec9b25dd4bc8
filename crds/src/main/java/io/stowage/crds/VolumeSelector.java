package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Chooses volumes. A volume must meet each part that is set, so an empty selector chooses all. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record VolumeSelector(
        @JsonPropertyDescription("Names of BlockVolumes.") List<@Pattern(Names.DNS_PATTERN) String> volumes,

        @JsonPropertyDescription("The namespaces of the volumes' claims.")
        List<@Pattern(Names.DNS_PATTERN) String> namespaces,

        @JsonPropertyDescription("Claims, as NAMESPACE/NAME.")
        List<@Pattern(Names.CLAIM_PATTERN) String> claims,

        @JsonPropertyDescription("Labels that the volume's claim, or the BlockVolume, must have.")
        Map<String, String> matchLabels) {

    public static final VolumeSelector ALL = new VolumeSelector(List.of(), List.of(), List.of(), Map.of());

    public VolumeSelector {
        volumes = volumes == null ? List.of() : List.copyOf(volumes);
        namespaces = namespaces == null ? List.of() : List.copyOf(namespaces);
        claims = claims == null ? List.of() : List.copyOf(claims);
        matchLabels = matchLabels == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(matchLabels));
    }

    public boolean matches(BlockVolume volume) {
        String claim = Names.annotation(volume, BackupMarks.CLAIM);
        Map<String, String> labels =
                Objects.requireNonNullElse(volume.getMetadata().getLabels(), Map.of());
        Supplier<List<String>> claimLabels =
                () -> List.of(Names.annotation(volume, BackupMarks.CLAIM_LABELS).split(",", -1));
        return (volumes.isEmpty() || volumes.contains(volume.name()))
                && (claims.isEmpty() || claims.contains(claim))
                && (namespaces.isEmpty()
                        || namespaces.stream().anyMatch(namespace -> claim.startsWith(namespace + "/")))
                && matchLabels.entrySet().stream()
                        .allMatch(label -> labels.entrySet().contains(label)
                                || claimLabels.get().contains(label.getKey() + "=" + label.getValue()));
    }

    void validate() {
        volumes.forEach(Names::checkVolume);
        claims.forEach(BackupMarks::checkClaim);
        for (String namespace : namespaces) {
            if (!Names.validForResource(namespace)) {
                throw new IllegalArgumentException("'" + namespace + "' is not a valid namespace");
            }
        }
    }
}
