package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Cluster;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.ProcessCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Reads the events of one resource: from the API server, or from the log of a local cluster's control plane. */
public final class RecentEvents {
    public static final int EVENTS_MAX = 50;

    private static final int LOG_TAIL_BYTES = 1 << 20;

    /** A log line's time, level and message, in either of the log's formats. */
    private static final List<Pattern> LOG_LINES = List.of(
            Pattern.compile("(?<time>\\S+) (?<level>\\w+) +DirectoryStore: (?<text>.*)"),
            Pattern.compile("\\{\"time\":\"(?<time>[^\"]+)\",\"level\":\"(?<level>\\w+)\",\"logger\":\"DirectoryStore\""
                    + ",\"message\":\"(?<text>.*)\"}"));

    /** The reason is one word, such as {@code Degraded}. */
    public record Entry(Instant time, boolean warning, String reason, String message) {}

    private RecentEvents() {}

    /** Newest first. Those of an earlier resource with the same name are left out. */
    public static List<Entry> of(Cluster cluster, HasMetadata resource) throws IOException {
        List<Entry> oldestFirst = cluster instanceof ProcessCluster local
                ? inLog(tail(local.dir().resolve(ProcessCluster.CONTROL).resolve("log")), resource)
                : KubernetesApi.clientOf(cluster)
                        .map(client -> inApi(client, resource))
                        .orElse(List.of());
        return oldestFirst.reversed().stream().limit(EVENTS_MAX).toList();
    }

    private static List<Entry> inApi(KubernetesClient client, HasMetadata resource) {
        // Kubernetes keeps the events of cluster-scoped objects in the default namespace.
        return KubernetesApi.call(() -> client.v1()
                        .events()
                        .inNamespace("default")
                        .withField("involvedObject.uid", resource.getMetadata().getUid())
                        .list()
                        .getItems())
                .orElse(List.of())
                .stream()
                .map(RecentEvents::entryOf)
                .sorted(Comparator.comparing(Entry::time))
                .toList();
    }

    private static Entry entryOf(Event event) {
        String time = Objects.requireNonNullElse(
                event.getLastTimestamp(), event.getMetadata().getCreationTimestamp());
        return new Entry(
                Instant.parse(time),
                "Warning".equals(event.getType()),
                Objects.requireNonNullElse(event.getReason(), ""),
                Objects.requireNonNullElse(event.getMessage(), ""));
    }

    static List<Entry> inLog(String log, HasMetadata resource) {
        String subject = resource.getKind() + " " + resource.getMetadata().getName() + ": ";
        Instant created = Instant.parse(resource.getMetadata().getCreationTimestamp());
        return log.lines()
                .filter(line -> line.contains(subject))
                .flatMap(line -> LOG_LINES.stream().map(format -> format.matcher(line)))
                .filter(line -> line.matches() && line.group("text").startsWith(subject))
                .map(line -> {
                    String[] parts =
                            line.group("text").substring(subject.length()).split(": ", 2);
                    return new Entry(
                            OffsetDateTime.parse(line.group("time")).toInstant(),
                            line.group("level").equals("WARN"),
                            parts[0],
                            parts.length == 2 ? parts[1] : "");
                })
                .filter(entry -> !entry.time().isBefore(created))
                .toList();
    }

    /** Whole lines only. */
    private static String tail(Path log) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
            long length = file.length();
            byte[] bytes = new byte[(int) Math.min(length, LOG_TAIL_BYTES)];
            file.seek(length - bytes.length);
            file.readFully(bytes);
            String text = new String(bytes, StandardCharsets.UTF_8);
            return length > bytes.length ? text.substring(text.indexOf('\n') + 1) : text;
        }
    }
}
