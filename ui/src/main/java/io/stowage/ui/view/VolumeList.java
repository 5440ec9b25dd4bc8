package io.stowage.ui.view;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.admin.diagnostics.Triage;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.ui.live.Picture;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Searches and sorts here, so that a browser gets one page of even 10,000 volumes. {@code total} ignores the search. */
public record VolumeList(@JsonUnwrapped Page<VolumeRow> page, int total, List<String> namespaces) {
    public static VolumeList of(Picture picture, Query query) {
        Predicate<String> search = query.search();
        String namespace = query.text("namespace");
        String phase = query.text("phase");
        List<BlockVolume> matching = picture.listedVolumes()
                .filter(volume -> phase.isEmpty() || VolumeRow.phaseOf(volume).equals(phase))
                .filter(volume ->
                        namespace.isEmpty() || picture.claimOf(volume.name()).startsWith(namespace + "/"))
                .filter(volume ->
                        search.test(volume.name() + " " + picture.claimOf(volume.name()) + " " + nodesOf(volume)))
                .sorted(query.order(orders(picture), "status"))
                .toList();
        List<String> namespaces = picture.status().claims().values().stream()
                .filter(claim -> claim.contains("/"))
                .map(claim -> claim.substring(0, claim.indexOf('/')))
                .distinct()
                .sorted()
                .toList();
        return new VolumeList(
                Page.of(matching, query, volume -> VolumeRow.of(volume, picture)),
                (int) picture.listedVolumes().count(),
                namespaces);
    }

    private static Map<String, Comparator<BlockVolume>> orders(Picture picture) {
        // The page shows a volume by its claim, if it has one.
        Comparator<BlockVolume> byName =
                Comparator.comparing(volume -> picture.status().claims().getOrDefault(volume.name(), volume.name()));
        Map<String, Problem.Severity> severities = new HashMap<>();
        picture.listedVolumes()
                .forEach(volume -> picture.worstProblemOf(volume)
                        .ifPresent(problem -> severities.put(volume.name(), problem.severity())));
        Comparator<BlockVolume> bySeverity = Comparator.comparing(
                volume -> severities.get(volume.name()), Comparator.nullsLast(Comparator.naturalOrder()));
        return Map.of(
                "name",
                byName,
                "status",
                bySeverity.thenComparing((a, b) ->
                        isHealthy(a) && isHealthy(b) ? byName.compare(a, b) : Triage.WORST_VOLUME_FIRST.compare(a, b)),
                "size",
                Comparator.comparingLong(VolumeRow::sizeOf).thenComparing(byName),
                "replicas",
                Comparator.comparingInt((BlockVolume volume) -> volume.status().inSyncReplicas())
                        .thenComparing(byName),
                "node",
                Comparator.comparing(VolumeList::nodesOf).thenComparing(byName),
                "age",
                Comparator.<BlockVolume, String>comparing(VolumeRow::createdAt)
                        .reversed()
                        .thenComparing(byName));
    }

    private static boolean isHealthy(BlockVolume volume) {
        return volume.status().phase() == BlockVolumeStatus.Phase.HEALTHY;
    }

    private static String nodesOf(BlockVolume volume) {
        return String.join(" ", volume.getSpec().usingNodes());
    }
}
