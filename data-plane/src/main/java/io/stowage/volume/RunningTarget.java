package io.stowage.volume;

import io.stowage.block.BlockDevice;
import io.stowage.loop.Loop;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.volume.snapshot.SnapshotSource;

/** A target as another thread sees it. The device and the snapshots are used on the given loop only. */
public record RunningTarget(TargetAssignment assignment, Loop loop, BlockDevice device, SnapshotSource snapshots) {}
