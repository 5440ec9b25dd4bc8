package io.stowage.operator.backup;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import io.stowage.crds.BackupMarks;
import io.stowage.crds.BackupPolicySpec;
import io.stowage.crds.Names;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Which of a policy's volumes are snapshotted together, and which of their snapshots are backed up together. */
final class PolicyGroups {
    /** The groups of which a member has a backup, or is getting one. */
    private final Set<String> begun = new HashSet<>();

    private final Set<String> unfinished = new HashSet<>();

    PolicyGroups(List<PolicyVolume> chosen) {
        for (PolicyVolume each : chosen) {
            each.snapshots().stream()
                    .filter(snapshot ->
                            !snapshot.group().isEmpty() && (snapshot.ended() || each.hasTask(snapshot.task())))
                    .forEach(snapshot -> begun.add(snapshot.group()));
        }
        // A member whose backup fails must not stop the backups of the others.
        chosen.stream()
                .filter(each -> each.waiting().stream()
                                .allMatch(snapshot ->
                                        snapshot.get(PolicySnapshot.PROBLEM).isEmpty())
                        && each.volume().usable())
                .flatMap(each -> each.waiting().stream())
                .map(PolicySnapshot::group)
                .filter(begun::contains)
                .forEach(unfinished::add);
    }

    /**
     * The snapshot to back up. A running backup is finished first, or one that takes longer than the schedule's period would never end.
     * After it comes the newest snapshot, and those in between are skipped. The volumes of a group skip alike, so that each of its
     * backups has the others beside it.
     */
    Optional<PolicySnapshot> toCopy(PolicyVolume volume) {
        List<PolicySnapshot> waiting = volume.waiting();
        boolean awaitsOthers = volume.snapshots().stream()
                .anyMatch(snapshot -> snapshot.ended() && unfinished.contains(snapshot.group()));
        return waiting.stream()
                .filter(snapshot -> volume.hasTask(snapshot.task()))
                .findFirst()
                .or(() -> waiting.stream()
                        .filter(snapshot -> begun.contains(snapshot.group()))
                        .findFirst())
                .or(() -> waiting.stream().findFirst().filter(_ -> !awaitsOthers));
    }

    /** The groups that have one of the due volumes. Pods that share a claim form one group. It may throw a {@code StoreException}. */
    static List<List<PolicyVolume>> around(
            List<PolicyVolume> due,
            List<PolicyVolume> chosen,
            BackupPolicySpec.@Nullable Grouping grouping,
            ClaimSource claims) {
        if (grouping == null || due.isEmpty()) {
            return due.stream().map(List::of).toList();
        }
        if (grouping == BackupPolicySpec.Grouping.POLICY) {
            return List.of(chosen);
        }
        Map<String, PolicyVolume> byName = new TreeMap<>();
        Map<String, String> namesByClaim = new HashMap<>();
        MutableGraph<String> together =
                GraphBuilder.undirected().allowsSelfLoops(true).build();
        for (PolicyVolume each : chosen) {
            byName.put(each.volume().name(), each);
            namesByClaim.put(claimOf(each), each.volume().name());
            together.addNode(each.volume().name());
        }
        due.stream()
                .map(PolicyGroups::claimOf)
                .filter(claim -> claim.contains("/"))
                .map(claim -> claim.substring(0, claim.indexOf('/')))
                .distinct()
                .flatMap(namespace -> claims.claimsOfPods(namespace).stream())
                .map(ofPod -> ofPod.stream()
                        .map(namesByClaim::get)
                        .filter(Objects::nonNull)
                        .toList())
                .forEach(names -> names.forEach(name -> together.putEdge(names.getFirst(), name)));
        return due.stream()
                .map(each -> new TreeSet<>(
                        Graphs.reachableNodes(together, each.volume().name())))
                .distinct()
                .map(names -> names.stream()
                        .map(name -> Objects.requireNonNull(byName.get(name)))
                        .toList())
                .toList();
    }

    private static String claimOf(PolicyVolume each) {
        return Names.annotation(each.volume(), BackupMarks.CLAIM);
    }
}
