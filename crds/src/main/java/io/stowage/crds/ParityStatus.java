package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The state of a volume that has shards. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record ParityStatus(
        @JsonPropertyDescription("The shards that are in sync and within reach. Two on one node count as one.")
        int inSyncShards,

        @JsonPropertyDescription("How many more nodes the volume can lose without losing data.")
        int failuresTolerated,

        @JsonPropertyDescription(
                "What waits on the replicas to be folded into the shards, roughly. Absent until a target has counted it.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable
        Long unfoldedBytes,

        @JsonPropertyDescription(
                "The budget that is in force. It follows spec.hotBudget as far as the pools have room.")
        long hotBudgetBytes,

        @JsonPropertyDescription("What each replica reserves in its pool.")
        long replicaBytes,

        @JsonPropertyDescription("What each shard reserves in its pool.")
        long shardBytes) {}
