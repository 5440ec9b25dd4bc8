package io.stowage.volume.membership;

import io.stowage.loop.Scope;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;

/**
 * What the parts of one incarnation share. A part copies the fields that it needs in its constructor.
 *
 * @param scope ends with the incarnation
 * @param scheduleAdvance makes the incarnation look, later in this turn, for what has become due
 */
public record IncarnationContext(
        Scope scope,
        VolumeView volume,
        WaitReason waitReason,
        MemberGenerations generations,
        ReplicaSet replicas,
        RangeLocks locks,
        Membership membership,
        Runnable scheduleAdvance) {}
