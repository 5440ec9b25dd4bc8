package io.stowage.ui.view;

import io.stowage.crds.VolumeCopies;
import io.stowage.ui.live.Picture;

/** What a policy has done for one volume. What was written after {@code lastCopyOf} is in no backup. */
public record CopyRow(
        String volume,
        String claim,
        String lastSnapshotAt,
        String lastBackup,
        String lastCopyOf,
        long uploadedBytes,
        String activity,
        String problem) {

    static CopyRow of(VolumeCopies copies, Picture picture) {
        return new CopyRow(
                copies.name(),
                picture.claimOf(copies.name()),
                copies.lastSnapshotAt(),
                copies.lastBackup(),
                copies.lastCopyOf(),
                copies.uploadedBytes(),
                copies.activity(),
                copies.problem());
    }
}
