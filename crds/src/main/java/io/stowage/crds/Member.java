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
        boolean blank)
        implements MemberBuilder.With {

    public Member {
        replicaId = Objects.requireNonNullElse(replicaId, "");
        poolId = Objects.requireNonNullElse(poolId, "");
        node = Objects.requireNonNullElse(node, "");
    }

    public Member withSync(boolean inSync, boolean blank) {
        return with().inSync(inSync).blank(blank).build();
    }
}
