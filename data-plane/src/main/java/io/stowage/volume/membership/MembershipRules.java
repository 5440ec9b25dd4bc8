package io.stowage.volume.membership;

import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.VolumeRecord;
import java.util.List;
import java.util.Optional;

/** Membership's decisions, as pure functions. {@link Membership} gathers the facts and carries the steps out. */
public final class MembershipRules {
    /** What to do next. */
    public enum Step {
        /** Commit that the volume is halted, until somebody runs {@code stowage recover}. */
        HALT,
        /** Commit that the attachment has failed, so that its consumer gets errors and not older data. */
        FAIL_ATTACHMENT,
        /** End this incarnation, and open the volume again. */
        REOPEN,
        /** Flush the replicas that are up, and commit that only they are in sync. */
        DROP,
        /** Commit that the joiner is in sync. */
        ADMIT,
        /** Commit that a consumer may be running in this boot of the node. */
        RECORD_BOOT,
        /** Store the present record and size on the replicas. */
        STORE_LABEL,
        /** The opening is complete: requests may start. */
        START_SERVING,
        /** An earlier step is still under way, or the incarnation has ended. */
        WAIT,
        /** Nothing is due, so snapshots and reverts may commit. */
        IDLE
    }

    /** How far the record is from naming this boot of the node, which it must before a consumer is served. */
    enum Boot {
        NOT_AWAITED,
        UNRECORDED,
        RECORDED
    }

    /**
     * What the next step depends on.
     *
     * @param recordWentBack a replica knows a newer record than the control plane
     * @param consumerLostWrites a running consumer may rely on writes that the replicas no longer have
     * @param inSync how many replicas the record counts as in sync
     * @param up how many of those have a working link; zero if they are too few to hold the volume
     * @param joinerCaughtUp a rebuild has finished, and its link still works
     * @param labelStored the replicas have stored the present record and size
     */
    record Facts(
            boolean recordWentBack,
            boolean consumerLostWrites,
            int inSync,
            int up,
            boolean joinerCaughtUp,
            Boot boot,
            boolean labelStored) {}

    private MembershipRules() {}

    /** The first rule that applies wins. */
    static Step next(Facts facts) {
        // These two stop the volume, so no other change may be committed before them.
        if (facts.recordWentBack()) {
            return Step.HALT;
        }
        if (facts.consumerLostWrites()) {
            return Step.FAIL_ATTACHMENT;
        }
        // The last replica is never dropped: the record must keep naming one that has every acknowledged write.
        if (facts.up() == 0) {
            return Step.REOPEN;
        }
        // Writes are paused until a drop is committed, so it goes before an admission.
        if (facts.up() < facts.inSync()) {
            return Step.DROP;
        }
        if (facts.joinerCaughtUp()) {
            return Step.ADMIT;
        }
        if (facts.boot() == Boot.UNRECORDED) {
            return Step.RECORD_BOOT;
        }
        // Serving waits for the label, so that a recovery from the pools alone finds the boot too.
        if (!facts.labelStored()) {
            return Step.STORE_LABEL;
        }
        return facts.boot() == Boot.RECORDED ? Step.START_SERVING : Step.IDLE;
    }

    /**
     * Why an in-sync replica that works should be dropped all the same, if it should.
     *
     * @param othersSuffice the other in-sync members that work hold all of its set's content
     * @param replaced they also give the set its full redundancy
     */
    static Optional<String> reasonToDismiss(Peer.Fate fate, boolean othersSuffice, boolean replaced) {
        if (fate == Peer.Fate.GONE && othersSuffice) {
            return Optional.of("its pool was given up");
        }
        if (fate == Peer.Fate.RETIRE && replaced) {
            return Optional.of("it is no longer needed");
        }
        return Optional.empty();
    }

    /** Whether a newer record of the same incarnation leaves it free to go on with the replicas that it has. */
    static boolean mayContinue(VolumeRecord ours, VolumeRecord newer, List<String> expectedInSync) {
        List<String> inSync = Committer.inSyncIds(newer);
        return inSync.size() == expectedInSync.size()
                && inSync.containsAll(expectedInSync)
                && newer.getHalted().isEmpty()
                && newer.getParity().equals(ours.getParity())
                && newer.getNeededFeaturesList().equals(ours.getNeededFeaturesList())
                && !newer.getAttachment().getFailed();
    }
}
