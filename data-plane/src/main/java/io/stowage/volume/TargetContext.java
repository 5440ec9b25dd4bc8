package io.stowage.volume;

import io.stowage.volume.io.RequestQueue;
import io.stowage.volume.membership.MemberGenerations;
import io.stowage.volume.membership.SharingCommits;
import io.stowage.volume.membership.VolumeView;
import io.stowage.volume.membership.WaitReason;
import io.stowage.volume.repair.BusyTime;
import io.stowage.volume.repair.RepairHistory;

/** What outlives a target's incarnations. Each copies the fields that it needs in its constructor. */
record TargetContext(
        TargetPorts ports,
        VolumeView volume,
        WaitReason waitReason,
        MemberGenerations generations,
        RepairHistory repairHistory,
        BusyTime busyTime,
        RequestQueue requests,
        SharingCommits sharing) {}
