package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/** The entry in a record that says that the volume's shards hold its content, wherever its replicas have holes. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record Parity(
        @JsonPropertyDescription("How many shards it takes to hold the content.")
        int dataShards,

        @JsonPropertyDescription("How many more there are.") int parityShards,

        @JsonPropertyDescription("Snapshots up to this serial were taken before the volume had shards.")
        long mirroredUntil) {
    public ParityScheme scheme() {
        return new ParityScheme(dataShards, parityShards);
    }
}
