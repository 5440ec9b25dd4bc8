package io.stowage.csi.controller;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.stowage.csi.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.SharerRequest;
import io.stowage.csi.Access;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PublishSpecsTest {
    private static final Access ONE_NODE = access(false, false, false);
    private static final Access FILES = access(false, false, true);
    private static final Access BLOCKS = access(true, false, true);
    private static final Access BLOCKS_READ_ONLY = access(true, true, true);

    private BlockVolumeSpec spec = BlockVolumeSpec.of(1 << 30, 3);

    private static Access access(boolean block, boolean readOnly, boolean manyNodes) {
        return new Access(block, Optional.empty(), List.of(), readOnly, false, manyNodes);
    }

    @Test
    void blockNodesAreAddedOnceAndRemovedAlone() {
        publish("n1", BLOCKS);
        publish("n2", BLOCKS_READ_ONLY);
        BlockVolumeSpec both = spec;
        publish("n1", BLOCKS);

        assertThat(spec).isEqualTo(both).matches(BlockVolumeSpec::shared).matches(BlockVolumeSpec::formatted);
        assertThat(spec.attachments()).extracting(SharerRequest::readOnly).containsExactly(false, true);
        assertRefused(ALREADY_EXISTS, () -> publish("n2", BLOCKS)).contains("another access mode");
        assertThat(PublishSpecs.remove(spec, false, "n1"::equals).attachedNodes())
                .containsExactly("n2");
    }

    @Test
    void aClientAndItsServerOnOneNodeLeaveEachOtherAlone() {
        publish("n1", FILES);
        spec = PublishSpecs.add(volume(), true, "n1", ONE_NODE);
        publish("n2", FILES);

        BlockVolumeSpec withoutClient = PublishSpecs.remove(spec, false, "n1"::equals);
        assertThat(withoutClient.nfsClients()).containsExactly("n2");
        assertThat(withoutClient.attachedNodes()).containsExactly("n1");
        BlockVolumeSpec withoutServer = PublishSpecs.remove(spec, true, "n1"::equals);
        assertThat(withoutServer.nfsClients()).containsExactly("n1", "n2");
        assertThat(withoutServer.attachedNodes()).isEmpty();
        assertRefused(FAILED_PRECONDITION, () -> PublishSpecs.add(volume(), true, "n2", ONE_NODE))
                .contains("attached to n1");
    }

    @Test
    void aVolumeIsUsedInOneWayAtATimeAndInAnyOnceItIsFree() {
        List<Access> ways = List.of(ONE_NODE, FILES, BLOCKS, FILES, ONE_NODE, BLOCKS, ONE_NODE);
        for (Access way : ways) {
            publish("n1", way);
            ways.stream()
                    .filter(other -> !other.equals(way))
                    .forEach(other -> assertRefused(FAILED_PRECONDITION, () -> publish("n1", other))
                            .contains("attached to n1"));
            spec = PublishSpecs.remove(spec, false, _ -> true);
            assertThat(spec.usingNodes()).isEmpty();
        }
    }

    @Test
    void theNumberOfNodesHasALimit() {
        IntStream.range(0, BlockVolumeSpec.SHARERS_MAX).forEach(n -> publish("n" + n, BLOCKS));

        assertRefused(RESOURCE_EXHAUSTED, () -> publish("more", BLOCKS)).contains("64 nodes at most");
    }

    private void publish(String node, Access access) {
        spec = PublishSpecs.add(volume(), false, node, access);
    }

    private BlockVolume volume() {
        return BlockVolume.of("v", spec);
    }
}
