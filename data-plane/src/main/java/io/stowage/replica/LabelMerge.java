package io.stowage.replica;

import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaLabel;

/** Merges the label that a target sends with the stored one, which may know things that the target does not yet. */
final class LabelMerge {
    private LabelMerge() {}

    /** The sent label, except that no generation falls, and the needed features and the last revert stay. */
    static ReplicaLabel of(ReplicaLabel stored, ReplicaLabel sent) {
        ReplicaLabel.Builder merged = sent.toBuilder()
                // Zero means a label from before generations, whose generation is derived from its record. With
                // the new record, that would make an old copy of the replica look recent.
                .setGeneration(Math.max(1, Math.max(Generations.of(stored), sent.getGeneration())))
                .clearMemberGenerations()
                .clearLastRevert();
        if (stored.hasLastRevert()) {
            merged.setLastRevert(stored.getLastRevert());
        }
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
