package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;

/** One thing that keeps a replica from being placed, rebuilt, moved or freed. Programs act on this, not on messages. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record Obstacle(
        @JsonPropertyDescription("The kind of obstacle. The message beside it gives the details.") @OpenEnum
        Cause cause,

        @JsonPropertyDescription("The pool that it is about, if any.")
        String pool,

        @JsonPropertyDescription("The node that it is about, if any.")
        String node) {

    public Obstacle {
        cause = Objects.requireNonNullElse(cause, Cause.OTHER);
        pool = Objects.requireNonNullElse(pool, "");
        node = Objects.requireNonNullElse(node, "");
    }

    /** The kinds of obstacle. Each has a remedy of its own. */
    public enum Cause {
        /** A cause that this version does not know. */
        @JsonProperty("Other")
        OTHER,

        /** No pool is left to ask: each is on a node that has a replica already, or there is none. */
        @JsonProperty("NoOtherPool")
        NO_OTHER_POOL,
        /** The pool cannot promise the replica's size. */
        @JsonProperty("NoUnreservedSpace")
        NO_UNRESERVED_SPACE,
        @JsonProperty("PoolFull")
        POOL_FULL,
        /** The filesystem under the pool's file is nearly full. */
        @JsonProperty("HostFull")
        HOST_FULL,
        @JsonProperty("PoolCordoned")
        POOL_CORDONED,
        @JsonProperty("PoolDraining")
        POOL_DRAINING,
        /** The pool is forgotten, or is being deleted. */
        @JsonProperty("PoolGivenUp")
        POOL_GIVEN_UP,
        @JsonProperty("PoolNotReady")
        POOL_NOT_READY,
        @JsonProperty("NodeCordoned")
        NODE_CORDONED,
        @JsonProperty("NodeNotReady")
        NODE_NOT_READY,
        @JsonProperty("SelectorMismatch")
        SELECTOR_MISMATCH,
        /** An agent or an operator must be upgraded first. */
        @JsonProperty("MissingFeature")
        MISSING_FEATURE,

        /** The resources are behind what the pools hold, until {@code stowage recover} has run. */
        @JsonProperty("NeedsRecovery")
        NEEDS_RECOVERY,
        /** There is nothing to copy from. */
        @JsonProperty("NoGoodReplica")
        NO_GOOD_REPLICA,
        @JsonProperty("ReplicaOffline")
        REPLICA_OFFLINE,
        /** Its pool is ready, but the replica cannot be created, reached or rebuilt. */
        @JsonProperty("ReplicaFailing")
        REPLICA_FAILING,
        /** A former replica cannot be freed until its pool returns or is forgotten. */
        @JsonProperty("ReplicaNotFreed")
        REPLICA_NOT_FREED,
        /** The attachment has failed, or its node's agent is away. Nothing is copied until that ends, or a detach. */
        @JsonProperty("TargetDown")
        TARGET_DOWN,

        /** A clone's source does not exist, or is being deleted. */
        @JsonProperty("SourceMissing")
        SOURCE_MISSING,
        @JsonProperty("SourceUnreadable")
        SOURCE_UNREADABLE,
        @JsonProperty("SmallerThanSource")
        SMALLER_THAN_SOURCE,

        /** A clone shares its source's shards, so it must have the same parity. */
        @JsonProperty("ParityMismatch")
        PARITY_MISMATCH,
        @JsonProperty("NoSuchReplica")
        NO_SUCH_REPLICA,
        @JsonProperty("NoSuchPool")
        NO_SUCH_POOL,
        /** The move's destination has a replica of the volume already. */
        @JsonProperty("HasReplica")
        HAS_REPLICA,
        /** The move would crowd the replicas into fewer zones. */
        @JsonProperty("ZoneSpread")
        ZONE_SPREAD,
        /** The volume's locality keeps the replica on the node that uses it. */
        @JsonProperty("Locality")
        LOCALITY,
        /** The volume's other replicas are being repaired, added or removed. */
        @JsonProperty("ReplicasChanging")
        REPLICAS_CHANGING,
        @JsonProperty("Cancelled")
        CANCELLED
    }

    public static Obstacle of(Cause cause) {
        return new Obstacle(cause, "", "");
    }

    public static Obstacle at(Cause cause, StoragePool pool) {
        return new Obstacle(cause, pool.name(), pool.getSpec().node());
    }
}
