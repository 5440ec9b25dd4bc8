package io.stowage.ui.view;

import io.stowage.crds.BackupPlace;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.ui.live.Picture;
import java.util.List;

/** A backup policy in a list. The destination is empty if it only takes snapshots. */
public record PolicyRow(
        String name,
        String schedule,
        String destination,
        boolean encrypted,
        int volumes,
        String lastCopyAt,
        String message) {

    public static List<PolicyRow> list(Picture picture) {
        return picture.policies().stream().map(PolicyRow::of).toList();
    }

    static PolicyRow of(BackupPolicy policy) {
        BackupPolicySpec spec = policy.getSpec();
        BackupPlace place = spec.destination();
        return new PolicyRow(
                policy.name(),
                (spec.schedule() + " " + spec.timeZone()).strip(),
                place == null ? "" : place.url(),
                place != null && place.hasKey(),
                policy.status().selected(),
                policy.status().lastCopyAt(),
                policy.status().message());
    }
}
