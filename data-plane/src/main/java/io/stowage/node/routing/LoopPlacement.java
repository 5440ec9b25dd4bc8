package io.stowage.node.routing;

import com.google.common.collect.Maps;
import io.stowage.block.ExportRoutes;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.ForwarderAssignment;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.VolumeDescription;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.DoubleSupplier;
import java.util.function.IntFunction;

/** Remembers the loop of each pool, target and forwarder, and splits the changes of a node's assignments among its loops. */
public final class LoopPlacement {
    /** A connection's place. Run {@code leave} when it has closed. */
    public record Connection(int loop, Runnable leave) {}

    private record PlacedPool(LoopChooser.Seat seat, String poolId) {}

    private record PlacedTarget(LoopChooser.Seat seat, String volumeName) {}

    private final LoopChooser chooser;
    private final ExportRoutes routes;
    private final Map<String, PlacedPool> poolsByName = new LinkedHashMap<>();
    private final Map<String, PlacedTarget> targetsByVolumeId = new HashMap<>();

    /** A volume's forwarder and target share one seat. */
    private final Map<String, PlacedTarget> forwardersByVolumeId = new HashMap<>();

    private final Map<String, String> exportedIdsByName = new LinkedHashMap<>();
    private final Map<String, ReplicaAssignment> replicas = new LinkedHashMap<>();

    /** The loops that have had a pool. A replica's assignment goes to all, and the one with its pool acts on it. */
    private final Set<Integer> poolLoops = new TreeSet<>();

    /** @param busyShares for each loop, the share of its recent time that went into work */
    public LoopPlacement(List<DoubleSupplier> busyShares, ExportRoutes routes) {
        this.chooser = new LoopChooser(busyShares);
        this.routes = routes;
    }

    /** Takes changes whose removals are all listed, and returns those of each loop that has any. */
    public Map<Integer, Assignments> split(Assignments changes) {
        Map<Integer, Assignments.Builder> parts = new TreeMap<>();
        IntFunction<Assignments.Builder> part = loop -> parts.computeIfAbsent(loop, _ -> Assignments.newBuilder());
        changes.getRemovedForwarderVolumeIdsList().forEach(volumeId -> removeForwarder(volumeId, part));
        changes.getRemovedTargetVolumeIdsList().forEach(volumeId -> removeTarget(volumeId, part));
        changes.getRemovedPoolNamesList().forEach(name -> removePool(name, part));
        changes.getRemovedReplicaIdsList().forEach(replicas::remove);
        changes.getReplicasList().forEach(replica -> replicas.put(replica.getReplicaId(), replica));
        if (changes.getReplicasCount() + changes.getRemovedReplicaIdsCount() > 0) {
            poolLoops.forEach(loop -> part.apply(loop)
                    .addAllRemovedReplicaIds(changes.getRemovedReplicaIdsList())
                    .addAllReplicas(changes.getReplicasList()));
        }
        changes.getPoolsList().forEach(pool -> assignPool(pool, part));
        changes.getTargetsList().forEach(target -> assignTarget(target, part));
        changes.getForwardersList().forEach(forwarder -> assignForwarder(forwarder, part));
        return Maps.transformValues(parts, Assignments.Builder::build);
    }

    private void removePool(String name, IntFunction<Assignments.Builder> part) {
        PlacedPool pool = poolsByName.remove(name);
        if (pool != null) {
            chooser.leave(pool.seat);
            part.apply(pool.seat.loop()).addRemovedPoolNames(name);
        }
    }

    private void assignPool(PoolAssignment assignment, IntFunction<Assignments.Builder> part) {
        PlacedPool before = poolsByName.get(assignment.getName());
        LoopChooser.Seat seat = before == null ? chooser.seatPool() : before.seat;
        poolsByName.put(assignment.getName(), new PlacedPool(seat, assignment.getPoolId()));
        part.apply(seat.loop()).addPools(assignment);
        if (poolLoops.add(seat.loop())) {
            part.apply(seat.loop()).addAllReplicas(replicas.values());
        }
    }

    private void removeTarget(String volumeId, IntFunction<Assignments.Builder> part) {
        PlacedTarget target = targetsByVolumeId.remove(volumeId);
        if (target != null) {
            if (!forwardersByVolumeId.containsKey(volumeId)) {
                chooser.leave(target.seat);
                unroute(target.volumeName, volumeId);
            }
            part.apply(target.seat.loop()).addRemovedTargetVolumeIds(volumeId);
        }
    }

    private void assignTarget(TargetAssignment assignment, IntFunction<Assignments.Builder> part) {
        VolumeDescription volume = assignment.getVolume();
        PlacedTarget target = targetsByVolumeId.computeIfAbsent(
                volume.getId(),
                id -> Objects.requireNonNullElseGet(
                        forwardersByVolumeId.get(id),
                        () -> new PlacedTarget(chooser.seatTarget(homeOf(assignment)), volume.getName())));
        part.apply(target.seat.loop()).addTargets(assignment);
        if (assignment.getRecord().getAttachment().getExported()
                && assignment.getRecord().getSharersCount() == 0) {
            route(target, volume.getId());
        } else if (!forwardersByVolumeId.containsKey(volume.getId())) {
            unroute(target.volumeName, volume.getId());
        }
    }

    private void removeForwarder(String volumeId, IntFunction<Assignments.Builder> part) {
        PlacedTarget forwarder = forwardersByVolumeId.remove(volumeId);
        if (forwarder != null) {
            if (!targetsByVolumeId.containsKey(volumeId)) {
                chooser.leave(forwarder.seat);
            }
            unroute(forwarder.volumeName, volumeId);
            part.apply(forwarder.seat.loop()).addRemovedForwarderVolumeIds(volumeId);
        }
    }

    private void assignForwarder(ForwarderAssignment assignment, IntFunction<Assignments.Builder> part) {
        PlacedTarget forwarder = forwardersByVolumeId.computeIfAbsent(
                assignment.getVolumeId(),
                id -> Objects.requireNonNullElseGet(
                        targetsByVolumeId.get(id),
                        () -> new PlacedTarget(chooser.seatTarget(LoopChooser.NO_HOME), assignment.getVolumeName())));
        part.apply(forwarder.seat.loop()).addForwarders(assignment);
        route(forwarder, assignment.getVolumeId());
    }

    private void route(PlacedTarget placed, String volumeId) {
        exportedIdsByName.put(placed.volumeName, volumeId);
        routes.route(placed.volumeName, placed.seat.loop());
    }

    /** A new volume may have taken the name. */
    private void unroute(String volumeName, String volumeId) {
        if (exportedIdsByName.remove(volumeName, volumeId)) {
            routes.unroute(volumeName);
        }
    }

    private int homeOf(TargetAssignment target) {
        return target.getRecord().getMembersList().stream()
                .map(member -> replicas.get(member.getReplicaId()))
                .filter(Objects::nonNull)
                .flatMap(replica ->
                        poolsByName.values().stream().filter(pool -> pool.poolId.equals(replica.getPoolId())))
                .map(pool -> pool.seat.loop())
                .findFirst()
                .orElse(LoopChooser.NO_HOME);
    }

    public Connection placeConnection() {
        LoopChooser.Seat seat = chooser.seatConnection();
        return new Connection(seat.loop(), () -> chooser.leave(seat));
    }

    public boolean hasPool(int loop, String name) {
        PlacedPool pool = poolsByName.get(name);
        return pool != null && pool.seat.loop() == loop;
    }

    public boolean hasTarget(int loop, String volumeId) {
        PlacedTarget target = targetsByVolumeId.get(volumeId);
        return target != null && target.seat.loop() == loop;
    }

    public OptionalInt loopOfExport(String volumeName) {
        String volumeId = exportedIdsByName.get(volumeName);
        PlacedTarget target = targetsByVolumeId.getOrDefault(volumeId, forwardersByVolumeId.get(volumeId));
        return target == null ? OptionalInt.empty() : OptionalInt.of(target.seat.loop());
    }

    public Collection<ReplicaAssignment> replicas() {
        return Collections.unmodifiableCollection(replicas.values());
    }
}
