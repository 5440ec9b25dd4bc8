package io.stowage.volume.membership;

import io.stowage.loop.Scope;
import io.stowage.volume.link.MemberSets;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;

/**
 * What the parts of one incarnation share. A part copies the fields that it needs in its constructor.
 *
 * @param scope ends with the incarnation
 * @param replicas the set that the part works on: the replicas, unless the context is {@link #on} another
 * @param scheduleAdvance makes the incarnation look, later in this turn, for what has become due
 */
public record IncarnationContext(
        Scope scope,
        VolumeView volume,
        WaitReason waitReason,
        MemberGenerations generations,
        MemberSets members,
        ReplicaSet replicas,
        RangeLocks locks,
        Membership membership,
        Runnable scheduleAdvance) {
    public IncarnationContext on(ReplicaSet set) {
        return new IncarnationContext(
                scope, volume, waitReason, generations, members, set, locks, membership, scheduleAdvance);
    }
}
