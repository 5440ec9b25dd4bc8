package io.stowage.node.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.block.ExportRoutes;
import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.Attachment;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.VolumeDescription;
import io.stowage.protocol.v1.VolumeRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LoopPlacementTest implements ExportRoutes {
    private final double[] busy = new double[4];
    private final Map<String, Integer> routes = new HashMap<>();
    private final LoopPlacement placement = new LoopPlacement(
            IntStream.range(0, busy.length)
                    .<DoubleSupplier>mapToObj(loop -> () -> busy[loop])
                    .toList(),
            this);

    @Test
    void oneVolumeAndOnePeerShareTheirPoolsLoopAndStartNoOther() {
        addPool("a");

        assertThat(attach("v", "a")).isZero();
        assertThat(placement.placeConnection().loop()).isZero();
    }

    @Test
    void poolsGetALoopEachAndATargetJoinsItsReplica() {
        assertThat(List.of(addPool("a"), addPool("b"), addPool("c"))).containsExactly(0, 1, 2);
        assertThat(attach("v", "b")).isOne();
    }

    @Test
    void volumesThatArriveTogetherSpreadAndSpareTheLoopOfTheirPool() {
        addPool("a");
        int[] targets = new int[busy.length];
        IntStream.range(0, 40).forEach(i -> targets[attach("v" + i, "a")]++);

        assertThat(targets).containsExactly(1, 13, 13, 13);
    }

    @Test
    void busyLoopsArePassedOverAndALeftPlaceIsTakenAgain() {
        addPool("a");
        busy[0] = 0.9;
        busy[1] = 0.3;
        assertThat(attach("v", "a")).isEqualTo(2);

        placement.split(Assignments.newBuilder().addRemovedTargetVolumeIds("v").build());
        assertThat(routes).isEmpty();
        assertThat(attach("w", "a")).isEqualTo(2);
    }

    @Test
    void aTargetKeepsItsLoopThroughUpdates() {
        addPool("a");
        attach("v", "a");
        busy[0] = 1;

        assertThat(attach("v", "a")).isZero();
    }

    @Test
    void aLoopsFirstPoolComesWithTheReplicasThatWereAssignedBefore() {
        addPool("a");
        attach("v", "b");

        Map<Integer, Assignments> parts = placement.split(pool("b"));

        assertThat(parts.values())
                .singleElement()
                .satisfies(part -> assertThat(part.getReplicasList())
                        .extracting(ReplicaAssignment::getReplicaId)
                        .containsExactly("v"));
    }

    @Test
    void theEndOfAVolumeLeavesTheRouteOfAnotherWithItsName() {
        placement.split(Assignments.newBuilder()
                .addTargets(target("old", "data"))
                .addTargets(target("new", "data"))
                .build());
        placement.split(
                Assignments.newBuilder().addRemovedTargetVolumeIds("old").build());

        assertThat(routes).containsExactly(Map.entry("data", 1));
        assertThat(placement.loopOfExport("data")).hasValue(1);
    }

    private int addPool(String name) {
        return placement.split(pool(name)).keySet().iterator().next();
    }

    private static Assignments pool(String name) {
        return Assignments.newBuilder()
                .addPools(PoolAssignment.newBuilder().setName(name).setPoolId(name))
                .build();
    }

    private int attach(String volume, String pool) {
        placement.split(Assignments.newBuilder()
                .addReplicas(ReplicaAssignment.newBuilder().setReplicaId(volume).setPoolId(pool))
                .addTargets(target(volume, volume))
                .build());
        return routes.get(volume);
    }

    private static TargetAssignment target(String id, String name) {
        return TargetAssignment.newBuilder()
                .setVolume(VolumeDescription.newBuilder().setId(id).setName(name))
                .setRecord(VolumeRecord.newBuilder()
                        .setAttachment(Attachment.newBuilder().setExported(true))
                        .addMembers(Member.newBuilder().setReplicaId(id)))
                .build();
    }

    @Override
    public void route(String volumeName, int loop) {
        routes.put(volumeName, loop);
    }

    @Override
    public void unroute(String volumeName) {
        routes.remove(volumeName);
    }

    @Override
    public void markComplete() {}
}
