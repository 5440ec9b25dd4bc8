package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** A replica's entry in its volume's record. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
@Withers
public record Member(
        @JsonPropertyDescription("The UUID of the replica.") String replicaId,
        @JsonPropertyDescription("The UUID of its pool.") String poolId,
        @JsonPropertyDescription("The node of its pool.") String node,

        @JsonPropertyDescription("It has every acknowledged write.")
        boolean inSync,

        @JsonPropertyDescription("Nothing is known about what it lacks, so its rebuild compares all data.")
        boolean blank,

        @JsonPropertyDescription(
                "Absent for a replica. Shards count from 1: first those with data, then those with parity.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int shard)
        implements MemberBuilder.With {

    public Member {
        replicaId = Objects.requireNonNullElse(replicaId, "");
        poolId = Objects.requireNonNullElse(poolId, "");
        node = Objects.requireNonNullElse(node, "");
    }

    /** A replica. */
    public Member(String replicaId, String poolId, String node, boolean inSync, boolean blank) {
        this(replicaId, poolId, node, inSync, blank, 0);
    }

    /** False for a shard. */
    public boolean mirrors() {
        return shard == 0;
    }

    /** What messages call it. */
    public String title() {
        return mirrors() ? "the replica" : "shard " + shard;
    }

    public Member withSync(boolean inSync, boolean blank) {
        return with().inSync(inSync).blank(blank).build();
    }
}
