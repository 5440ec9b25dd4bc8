package io.stowage.volume.io;

import io.stowage.loop.Scope;
import io.stowage.volume.link.ReplicaSet;
import io.stowage.volume.lock.RangeLocks;
import io.stowage.volume.repair.MarkCleaner;
import io.stowage.volume.repair.VolumeLayers;

/** What a request needs of the incarnation that serves it. After an opening, a request starts again on the new path. */
public record IoPath(
        Scope scope,
        ReplicaSet replicas,
        RangeLocks locks,
        VolumeLayers layers,
        VolumeLayout layout,
        MarkCleaner cleaner,
        Runnable scheduleAdvance) {}
