package io.stowage.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is known and planned about one member of the record. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@JsonIgnoreProperties(ignoreUnknown = true)
public record ReplicaStatus(
        @JsonPropertyDescription("The UUID of the replica.") String id,
        @JsonPropertyDescription("The node of its pool.") String node,
        @JsonPropertyDescription("The name of its pool.") String pool,

        @JsonPropertyDescription("InSync, Rebuilding, or Offline when it is out of reach, lost or not made yet.")
        @OpenEnum
        State state,

        @JsonPropertyDescription(
                "Creating until its pool first reports it, then Present, or Lost if the pool no longer has " + "it.")
        @OpenEnum
        Presence presence,

        @JsonPropertyDescription(
                "Stay; Retire to leave once enough others are in sync; Gone when its data is given up.")
        @OpenEnum
        Fate fate,

        @JsonPropertyDescription("It holds one of the rebuild slots of its node.")
        boolean mayRebuild,

        @JsonPropertyDescription("The progress of its rebuild, in steps of ten.") @Nullable
        Integer rebuildPercent,

        @JsonPropertyDescription(
                "Unreachable when the target cannot open it, Failing when its rebuilds stop without progress, and "
                        + "Retrying when it opens again after those.")
        @OpenEnum
        @Nullable
        Setback setback,

        @JsonPropertyDescription("Since when it has been out of reach or unable to catch up.")
        String awaySince,

        @JsonPropertyDescription("Why it could not be created.")
        String message,

        @JsonPropertyDescription(
                "While the volume is halted: what the replica stores about the volume, encoded for stowage "
                        + "recover.")
        @Nullable
        String label) {

    public ReplicaStatus {
        id = Objects.requireNonNullElse(id, "");
        node = Objects.requireNonNullElse(node, "");
        pool = Objects.requireNonNullElse(pool, "");
        awaySince = Objects.requireNonNullElse(awaySince, "");
        message = Objects.requireNonNullElse(message, "");
        state = Objects.requireNonNullElse(state, State.OFFLINE);
        // In doubt, a replica is neither made again nor given up.
        presence = Objects.requireNonNullElse(presence, Presence.PRESENT);
        fate = Objects.requireNonNullElse(fate, Fate.STAY);
    }

    /** What users see of a replica. */
    public enum State {
        @JsonProperty("InSync")
        IN_SYNC("InSync"),
        @JsonProperty("Rebuilding")
        REBUILDING("Rebuilding"),
        @JsonProperty("Offline")
        OFFLINE("Offline");

        private final String text;

        State(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }
    /** Whether its pool has it. */
    public enum Presence {
        @JsonProperty("Creating")
        CREATING("Creating"),
        @JsonProperty("Present")
        PRESENT("Present"),
        @JsonProperty("Lost")
        LOST("Lost");

        private final String text;

        Presence(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }
    /** What the planner wants of it. */
    public enum Fate {
        @JsonProperty("Stay")
        STAY("Stay"),
        @JsonProperty("Retire")
        RETIRE("Retire"),
        @JsonProperty("Gone")
        GONE("Gone");

        private final String text;

        Fate(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /** Why it does not catch up, although its pool is ready. */
    public enum Setback {
        @JsonProperty("Unreachable")
        UNREACHABLE,
        @JsonProperty("Failing")
        FAILING,
        @JsonProperty("Retrying")
        RETRYING
    }

    public static ReplicaStatus of(String id, String node, String pool, Presence presence) {
        return new ReplicaStatus(id, node, pool, State.OFFLINE, presence, Fate.STAY, false, null, null, "", "", null);
    }

    public ReplicaStatus withState(State state) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withPresence(Presence presence, String message) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withFate(Fate fate) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withMayRebuild(boolean mayRebuild) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withRebuildPercent(@Nullable Integer rebuildPercent) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withSetback(@Nullable Setback setback) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withAwaySince(String awaySince) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withLabel(@Nullable String label) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }

    public ReplicaStatus withPlace(String node, String pool) {
        return new ReplicaStatus(
                id, node, pool, state, presence, fate, mayRebuild, rebuildPercent, setback, awaySince, message, label);
    }
}
