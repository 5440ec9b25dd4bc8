package io.stowage.ui.view;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.Cluster;
import io.stowage.admin.diagnostics.RecentEvents;
import java.io.IOException;
import java.util.List;

/** An event of a volume, a pool or a policy. */
public record EventRow(String time, boolean warning, String reason, String message) {
    public static List<EventRow> list(Cluster cluster, HasMetadata resource) throws IOException {
        return RecentEvents.of(cluster, resource).stream()
                .map(event -> new EventRow(event.time().toString(), event.warning(), event.reason(), event.message()))
                .toList();
    }
}
