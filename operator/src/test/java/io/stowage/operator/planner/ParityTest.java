package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.Member;
import io.stowage.crds.MoveRequest;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.Space;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.planner.DrainPlanner.Verdict;
import io.stowage.operator.planner.placement.Placement;
import io.stowage.operator.rebalance.Rebalancer;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.Features;
import io.stowage.resources.NodeFacts;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Volumes with parity 4+2, in pools of 10 GiB. */
class ParityTest {
    private static final long MIB = 1L << 20;
    private static final ParityScheme SCHEME = new ParityScheme(4, 2);

    private Rig rig = Rig.ofNodes(7);

    private static BlockVolumeSpec spec(long gibibytes) {
        return BlockVolumeSpec.of(gibibytes * GIB, 1).withParityScheme(SCHEME);
    }

    private List<Member> members(String volume, boolean replicas) {
        return rig.volume(volume).status().members().stream()
                .filter(member -> member.mirrors() == replicas)
                .toList();
    }

    private Member shard(int number) {
        return members("v", false).stream()
                .filter(member -> member.shard() == number)
                .findFirst()
                .orElseThrow();
    }

    private long reservedBytes() {
        return Space.reservedBytes(rig.store.volumes().list()).values().stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    private void assertComplete(String name) {
        assertThat(rig.volume(name).complete())
                .as("%s", rig.volume(name).status())
                .isTrue();
        assertThat(rig.phase(name)).isEqualTo(Phase.HEALTHY);
        assertThat(rig.volume(name).status().failuresTolerated()).isEqualTo(2);
        assertThat(members(name, false)).extracting(Member::shard).containsExactlyInAnyOrder(1, 2, 3, 4, 5, 6);
        assertThat(members(name, false)).extracting(Member::node).doesNotHaveDuplicates();
        assertThat(members(name, true)).extracting(Member::node).doesNotHaveDuplicates();
    }

    /** Kills nodes that have a shard, and leaves a replica. */
    private List<String> killShards(int count) {
        String spared = members("v", true).getFirst().node();
        rig.attach("v", spared);
        List<String> nodes = members("v", false).stream()
                .map(Member::node)
                .filter(node -> !node.equals(spared))
                .limit(count)
                .toList();
        nodes.forEach(rig::kill);
        return nodes;
    }

    @Test
    void aVolumeLargerThanAnyPoolReservesItsShardsAndItsHotBudget() {
        rig.create("v", spec(32));

        assertComplete("v");
        assertThat(reservedBytes()).isEqualTo(6 * 8 * GIB + 3 * (GIB + 64 * MIB));
        assertThat(rig.volume("v").status().neededFeatures()).containsExactly(Features.PARITY);
        assertThat(rig.volume("v").status().attachment()).isEmpty();
    }

    @Test
    void aShardAndAReplicaInOnePoolAreNotPromisedTheSameRoom() {
        rig = Rig.ofNodes(6);
        long largest = Space.largestVolumeBytes(rig.store.pools().list(), Map.of(), spec(1));
        BlockVolumeSpec tooLarge = spec(1).withSizeBytes(largest + MIB);

        assertThat(Placement.whyNot(rig.store, tooLarge)).isPresent();
        assertThat(rig.create("large", tooLarge).status().message()).contains("3 replicas need 3 different nodes");
        assertThat(rig.storedReplicas()).isZero();
        assertThat(Placement.whyNot(rig.store, spec(1).withSizeBytes(largest))).isEmpty();
        rig.create("v", spec(1).withSizeBytes(largest));
        assertComplete("v");
    }

    @Test
    void shardsSpreadOverZones() {
        for (int node = 1; node <= 7; node++) {
            rig.store.putNode(new NodeFacts(
                    "n" + node, Map.of("topology.kubernetes.io/zone", "z" + Math.max(1, node / 2)), false, true));
        }
        rig.create("v", spec(1));

        assertThat(members("v", false)).extracting(Member::node).contains("n4", "n5", "n6", "n7");
    }

    @Test
    void tooFewNodesOrAnOlderAgentAreNamed() {
        rig = Rig.ofNodes(5);
        assertThat(rig.create("v", spec(4)).status().message())
                .contains("parity 4+2 needs 6 different nodes with room for 1Gi, but only 5 have it");
        assertThat(rig.storedReplicas()).isZero();

        rig.kill("n5");
        rig.addNode("n6", 10 * GIB);
        rig.agent("n5").features = List.of();
        rig.revive("n5");
        assertThat(rig.volume("v").status().message()).contains("the feature parity, which the agent on n5 lacks");
    }

    @ParameterizedTest
    @CsvSource({"1, DEGRADED, 1", "2, DEGRADED, 0", "3, FAULTED, 0"})
    void theStatusSaysHowManyMoreNodesMayFail(int dead, Phase phase, int tolerated) {
        rig.create("v", spec(4));
        List<String> nodes = killShards(dead);

        assertThat(rig.phase("v")).isEqualTo(phase);
        assertThat(rig.volume("v").status().failuresTolerated()).isEqualTo(tolerated);
        assertThat(rig.volume("v").status().message()).contains((6 - dead) + " of 6 shards are in sync");
        nodes.forEach(rig::revive);
        assertComplete("v");
    }

    @Test
    void aLostShardIsReplacedByOneWithItsNumber() {
        rig.create("v", spec(4));
        String dead = killShards(1).getFirst();

        rig.pass(Duration.ofMinutes(11));

        assertComplete("v");
        assertThat(rig.nodes("v")).doesNotContain(dead);
    }

    @Test
    void aDrainAndAMoveTakeShardsAway() {
        rig.create("v", spec(4));
        String drained = shard(2).node();
        rig.editPool(drained, pool -> pool.withDrain(true));
        assertComplete("v");
        assertThat(rig.nodes("v")).doesNotContain(drained);

        rig.editPool(drained, pool -> pool.withDrain(false));
        rig.edit(
                "v",
                spec -> spec.withMove(new MoveRequest("1", shard(5).replicaId(), "", "", MoveRequest.Reason.MANUAL)));
        assertComplete("v");
        assertThat(shard(5).node()).isEqualTo(drained);
    }

    @Test
    void rebalancingMovesShardsToANewNode() {
        rig = Rig.ofNodes(6);
        List.of("a", "b", "c", "d").forEach(name -> rig.create(name, spec(4).withHotBudget("1Mi")));
        rig.addNode("n7", 10 * GIB);

        try (Rebalancer rebalancer = new Rebalancer(rig.store, rig.clock, UUID::randomUUID, () -> {})) {
            for (int round = 0; round < 20; round++) {
                rebalancer.step();
                rig.settle();
            }
        }

        List.of("a", "b", "c", "d").forEach(this::assertComplete);
        assertThat(rig.pool("n7").status().reservedBytes()).isBetween(3 * GIB, 4 * GIB);
    }

    @Test
    void noMoreNodesMayBeDrainedAtOnceThanThereIsParity() {
        rig = Rig.ofNodes(6);
        rig.create("v", spec(4));
        List<NodeFacts> cordoned = IntStream.rangeClosed(1, 6)
                .mapToObj(node -> new NodeFacts("n" + node, Map.of(), true, true))
                .toList();
        Set<String> guards = cordoned.stream().map(NodeFacts::name).collect(Collectors.toSet());

        Verdict verdict = DrainPlanner.decide(
                cordoned, rig.store.pools().list(), rig.store.volumes().list(), guards, Set.of());

        assertThat(verdict.allowed()).hasSize(2);
        assertThat(verdict.held()).hasSize(4);
    }

    @Test
    void growthAndALargerBudgetNeedRoomInEveryPool() {
        rig = Rig.ofNodes(6);
        rig.create("v", spec(4));

        assertThat(rig.edit("v", spec -> spec.withSizeBytes(32 * GIB)).expanded())
                .isTrue();
        assertThat(rig.edit("v", spec -> spec.withHotBudget("3Gi")).status().message())
                .contains("its hot budget stays at 1Gi");
        assertThat(rig.edit("v", spec -> spec.withSizeBytes(33 * GIB)).expanded())
                .isTrue();
        assertThat(rig.edit("v", spec -> spec.withHotBudget("").withSizeBytes(38 * GIB))
                        .expansionRefusal())
                .isPresent();
    }

    @Test
    void aMirrorKeepsItsReservationUntilItIsFolded() {
        rig.create("v", BlockVolumeSpec.of(4 * GIB, 3));
        rig.attach("v", "n1");
        rig.unfoldedBytes = 3 * GIB;

        rig.edit("v", spec -> spec.withParityScheme(SCHEME));
        assertComplete("v");
        assertThat(reservedBytes()).isEqualTo(6 * GIB + 3 * 3 * GIB);

        assertThat(rig.detach("v").status().attachment())
                .as("a target that folds")
                .isPresent();
        rig.unfoldedBytes = 0;
        rig.restartControlPlane();
        rig.settle();
        assertThat(rig.volume("v").status().attachment()).isEmpty();
        assertThat(reservedBytes()).isEqualTo(6 * GIB + 3 * (GIB + 64 * MIB));
    }

    @Test
    void aConversionWaitsForEveryAgentOfTheVolumeAndCanBeCalledOff() {
        rig.create("v", BlockVolumeSpec.of(GIB, 3));
        rig.kill("n1");
        rig.agent("n1").features = List.of();
        rig.revive("n1");

        BlockVolume waiting = rig.edit("v", spec -> spec.withParityScheme(SCHEME));

        assertThat(waiting.status().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(waiting.status().message()).contains("the feature parity, which the agent on n1 lacks");
        assertThat(waiting.status().neededFeatures()).isEmpty();
        assertThat(rig.edit("v", spec -> spec.withParity("")).status().message())
                .isEmpty();
    }

    @Test
    void aSnapshotRestoresWhileOneOfSixNodesIsDown() {
        rig = Rig.ofNodes(6);
        rig.create("v", spec(4));
        rig.attach("v", "n1");
        rig.write("v", "one");
        rig.takeSnapshot("v", "s");
        killShards(1);
        BlockVolumeSpec restore = spec(4).withSource(VolumeSource.ofSnapshot("s"));

        assertThat(Placement.whyNot(rig.store, restore)).isEmpty();
        assertThat(rig.create("c", restore).status().phase()).isEqualTo(Phase.DEGRADED);
        assertThat(rig.read("c")).isEqualTo("one");
    }

    @Test
    void aCloneSharesEveryMemberAndNeedsTheSameParity() {
        rig.create("v", spec(4));
        rig.attach("v", "n1");
        rig.write("v", "one");
        rig.takeSnapshot("v", "s");

        rig.create("c", spec(4).withSource(VolumeSource.ofSnapshot("s")));
        BlockVolume mirror = rig.create("m", BlockVolumeSpec.of(4 * GIB, 3).withSource(VolumeSource.ofSnapshot("s")));

        assertComplete("c");
        assertThat(rig.nodes("c")).isEqualTo(rig.nodes("v"));
        assertThat(rig.read("c")).isEqualTo("one");
        assertThat(mirror.status().message()).contains("it must have parity 4+2");
    }

    @Test
    void aSnapshotFromBeforeAConversionRestoresAsAMirrorToo() {
        rig.create("v", BlockVolumeSpec.of(GIB, 3));
        rig.takeSnapshot("v", "s");
        rig.edit("v", spec -> spec.withParityScheme(SCHEME));

        assertThat(rig.create("m", BlockVolumeSpec.of(GIB, 2).withSource(VolumeSource.ofSnapshot("s")))
                        .complete())
                .isTrue();
        rig.create("c", spec(1).withSource(VolumeSource.ofSnapshot("s")));
        assertComplete("c");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void recoveryFindsEachShardsNumber(boolean opened) {
        rig.create("v", spec(4));
        if (opened) {
            rig.attach("v", "n1");
            rig.detach("v");
        }
        List<Member> before = rig.volume("v").status().members();

        rig.loseResources();
        assertThat(Recovery.run(rig.store, false)).singleElement().matches(Recovery.Outcome::recovered);
        rig.settle();

        assertComplete("v");
        assertThat(rig.volume("v").status().members()).containsExactlyInAnyOrderElementsOf(before);
    }

    @Test
    void aStaleShardIsSalvagedOnlyIfTooFewAreLeft() {
        rig.create("v", spec(4));
        String stale = killShards(1).getFirst();
        int number = members("v", false).stream()
                .filter(member -> member.node().equals(stale))
                .findFirst()
                .orElseThrow()
                .shard();
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "shard-" + number))
                .hasMessageContaining("needs no salvage");
        String host = rig.volume("v").getSpec().attachment().node();
        members("v", false).stream()
                .filter(member -> member.inSync() && !member.node().equals(host))
                .limit(2)
                .forEach(member -> rig.kill(member.node()));
        rig.revive(stale);
        assertThat(rig.detach("v").status().phase()).isEqualTo(Phase.FAULTED);

        assertThat(Salvage.describe(rig.store, "v", "shard-" + number)).contains("read as garbage");
        Salvage.apply(rig.store, "v", "shard-" + number);
        rig.settle();

        assertThat(rig.phase("v")).isEqualTo(Phase.DEGRADED);
    }

    @Test
    void aVolumeThatHasLostAllItsReplicasGetsEmptyOnesToSalvage() {
        rig = Rig.ofNodes(12);
        rig.create("v", spec(4));
        List<Member> replicas = members("v", true);
        replicas.forEach(replica -> rig.kill(replica.node()));
        replicas.forEach(replica -> rig.editPool(replica.node(), pool -> pool.withForget(true)));
        assertThat(rig.phase("v")).isEqualTo(Phase.FAULTED);

        Salvage.apply(
                rig.store,
                "v",
                members("v", true).stream()
                        .filter(Member::blank)
                        .findFirst()
                        .orElseThrow()
                        .replicaId());
        rig.settle();

        assertComplete("v");
    }
}
