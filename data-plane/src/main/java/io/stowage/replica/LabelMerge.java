package io.stowage.replica;

import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaLabel;

/** A target's label replaces the stored one, except for what the target may not know yet. Pure. */
final class LabelMerge {
    private LabelMerge() {}

    /** No generation falls, and the replica keeps needing the features that it needed. */
    static ReplicaLabel of(ReplicaLabel stored, ReplicaLabel sent) {
        ReplicaLabel.Builder merged = sent.toBuilder()
                // Never zero, or the new record would stand in for it, and an earlier copy would look recent.
                .setGeneration(Math.max(1, Math.max(Generations.of(stored), sent.getGeneration())))
                .clearMemberGenerations();
        for (Member member : sent.getRecord().getMembersList()) {
            String id = member.getReplicaId();
            long known =
                    Math.max(stored.getMemberGenerationsOrDefault(id, 0), sent.getMemberGenerationsOrDefault(id, 0));
            if (known != 0) {
                merged.putMemberGenerations(id, known);
            }
        }
        stored.getNeededFeaturesList().stream()
                .filter(feature -> !sent.getNeededFeaturesList().contains(feature))
                .forEach(merged::addNeededFeatures);
        return merged.build();
    }
}
