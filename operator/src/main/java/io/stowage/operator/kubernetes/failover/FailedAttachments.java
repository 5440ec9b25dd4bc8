package io.stowage.operator.kubernetes.failover;

import com.google.common.collect.Table;
import com.google.common.collect.TreeBasedTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Which failed attachments get their pods restarted next. Each gets that once. */
final class FailedAttachments {
    private static final int BATCH_MAX = 10;
    /** A volume that fails again and again must not keep its pods from ever starting. */
    private static final Duration SAME_VOLUME_INTERVAL = Duration.ofMinutes(5);

    /** Failed attachments of one node: the UUID of each, by the name of its volume. */
    record Batch(String node, Map<String, String> volumes) {}

    private record Restart(String attachmentId, Instant at) {}

    /** Both by volume and node. */
    private final Table<String, String, String> failedIds = TreeBasedTable.create();

    private final Table<String, String, Restart> restarts = TreeBasedTable.create();

    synchronized void observe(String volume, Map<String, String> failedIdsByNode) {
        failedIds.row(volume).clear();
        failedIdsByNode.forEach((node, id) -> failedIds.put(volume, node, id));
    }

    synchronized Optional<Batch> next(Instant now) {
        restarts.cellSet()
                .removeIf(last ->
                        !failedIds.contains(last.getRowKey(), last.getColumnKey()) && longAgo(last.getValue(), now));
        List<Table.Cell<String, String, String>> due = failedIds.cellSet().stream()
                .filter(failed -> {
                    Restart last = restarts.get(failed.getRowKey(), failed.getColumnKey());
                    return last == null || (!last.attachmentId().equals(failed.getValue()) && longAgo(last, now));
                })
                .toList();
        if (due.isEmpty()) {
            return Optional.empty();
        }
        String node = due.getFirst().getColumnKey();
        Map<String, String> batch = new TreeMap<>();
        due.stream()
                .filter(failed -> failed.getColumnKey().equals(node))
                .limit(BATCH_MAX)
                .forEach(failed -> batch.put(failed.getRowKey(), failed.getValue()));
        return Optional.of(new Batch(node, batch));
    }

    synchronized void done(Batch batch, Instant now) {
        batch.volumes().forEach((volume, id) -> restarts.put(volume, batch.node(), new Restart(id, now)));
    }

    private static boolean longAgo(Restart restart, Instant now) {
        return !now.isBefore(restart.at().plus(SAME_VOLUME_INTERVAL));
    }
}
