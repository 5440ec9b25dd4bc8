package io.stowage.node.routing;

import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.TargetAssignment;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Remembers what is assigned to the node. A watch begins with a complete message, which removes things by leaving them
 * out. The index makes those removals explicit, so that a slice only ever sees changes.
 */
public final class AssignmentIndex {
    private final Set<String> poolNames = new LinkedHashSet<>();
    private final Set<String> replicaIds = new LinkedHashSet<>();
    private final Set<String> forwardedVolumeIds = new LinkedHashSet<>();
    /** Oldest attachment first. */
    private final Map<String, String> attachmentIdsByVolumeId = new LinkedHashMap<>();

    /** Records the message, and returns it with all that it removes listed. */
    public Assignments apply(Assignments message) {
        Assignments changes = message.getComplete() ? listRemovals(message) : message;
        changes.getRemovedPoolNamesList().forEach(poolNames::remove);
        changes.getRemovedReplicaIdsList().forEach(replicaIds::remove);
        changes.getRemovedTargetVolumeIdsList().forEach(attachmentIdsByVolumeId::remove);
        changes.getPoolsList().forEach(pool -> poolNames.add(pool.getName()));
        changes.getReplicasList().forEach(replica -> replicaIds.add(replica.getReplicaId()));
        changes.getTargetsList().forEach(this::addTarget);
        changes.getRemovedForwarderVolumeIdsList().forEach(forwardedVolumeIds::remove);
        changes.getForwardersList().forEach(forwarder -> forwardedVolumeIds.add(forwarder.getVolumeId()));
        return changes;
    }

    private void addTarget(TargetAssignment target) {
        String volumeId = target.getVolume().getId();
        String attachmentId = target.getRecord().getAttachment().getId();
        if (!attachmentId.equals(attachmentIdsByVolumeId.get(volumeId))) {
            attachmentIdsByVolumeId.remove(volumeId);
            attachmentIdsByVolumeId.put(volumeId, attachmentId);
        }
    }

    private Assignments listRemovals(Assignments complete) {
        return complete.toBuilder()
                .addAllRemovedForwarderVolumeIds(
                        leftOut(forwardedVolumeIds, complete.getForwardersList(), ForwarderAssignment::getVolumeId))
                .addAllRemovedPoolNames(leftOut(poolNames, complete.getPoolsList(), PoolAssignment::getName))
                .addAllRemovedReplicaIds(
                        leftOut(replicaIds, complete.getReplicasList(), ReplicaAssignment::getReplicaId))
                .addAllRemovedTargetVolumeIds(leftOut(
                        attachmentIdsByVolumeId.keySet(),
                        complete.getTargetsList(),
                        target -> target.getVolume().getId()))
                .build();
    }

    private static <T> List<String> leftOut(Set<String> known, List<T> assigned, Function<T, String> key) {
        Set<String> keys = assigned.stream().map(key).collect(Collectors.toSet());
        return known.stream().filter(name -> !keys.contains(name)).toList();
    }
}
