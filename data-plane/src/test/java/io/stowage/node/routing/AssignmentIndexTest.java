package io.stowage.node.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.protocol.v1.Assignments;
import io.stowage.protocol.v1.PoolAssignment;
import io.stowage.protocol.v1.ReplicaAssignment;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.VolumeDescription;
import org.junit.jupiter.api.Test;

class AssignmentIndexTest {
    private final AssignmentIndex index = new AssignmentIndex();

    @Test
    void aCompleteMessageRemovesWhatItLeavesOut() {
        index.apply(assign("a", "b").setComplete(true).build());
        index.apply(assign("c").build());

        assertRemoves(index.apply(assign("b").setComplete(true).build()), "a", "c");
        assertRemoves(index.apply(assign("b").setComplete(true).build()));
    }

    @Test
    void aChangeRemovesOnlyWhatItNames() {
        index.apply(assign("a", "b").setComplete(true).build());
        Assignments change = assign("c")
                .addRemovedPoolNames("a")
                .addRemovedReplicaIds("a")
                .addRemovedTargetVolumeIds("a")
                .build();

        assertThat(index.apply(change)).isEqualTo(change);
        assertRemoves(index.apply(assign().setComplete(true).build()), "b", "c");
    }

    private static void assertRemoves(Assignments changes, String... keys) {
        assertThat(changes.getRemovedPoolNamesList()).containsExactly(keys);
        assertThat(changes.getRemovedReplicaIdsList()).containsExactly(keys);
        assertThat(changes.getRemovedTargetVolumeIdsList()).containsExactly(keys);
    }

    /** A pool, a replica and a target for each key. */
    private static Assignments.Builder assign(String... keys) {
        Assignments.Builder message = Assignments.newBuilder();
        for (String key : keys) {
            message.addPools(PoolAssignment.newBuilder().setName(key))
                    .addReplicas(ReplicaAssignment.newBuilder().setReplicaId(key))
                    .addTargets(TargetAssignment.newBuilder()
                            .setVolume(VolumeDescription.newBuilder().setId(key)));
        }
        return message;
    }
}
