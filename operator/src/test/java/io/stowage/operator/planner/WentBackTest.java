package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolStatus;
import io.stowage.crds.VolumeRecord;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.gateway.Commits;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Peer;
import io.stowage.resources.Event;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the control plane does about replicas and pools that are earlier copies. */
class WentBackTest {
    private static final long REACHED = 1_000_000_007;

    private final Rig rig = Rig.ofNodes(2);

    @BeforeEach
    void createVolume() {
        rig.create("v", 2);
        rig.attach("v", "n1");
        rig.write("v", "one");
    }

    @Test
    void aGenerationOnlyRisesAndReachesTheTargetWithoutANewEpoch() {
        long epoch = record().epoch();
        showGeneration("n2", REACHED);
        showGeneration("n2", REACHED - 1);

        assertThat(replica("n2").generation()).isEqualTo(REACHED);
        assertThat(rig.agent("n1").targets().getFirst().getPeersList())
                .map(Peer::getGeneration)
                .containsExactly(0L, REACHED);
        assertThat(record().epoch()).isEqualTo(epoch);
    }

    @Test
    void aCommitRaisesGenerationsUnlessItsTargetWentBack() {
        showGeneration("n2", REACHED);
        BlockVolume before = rig.volume("v");
        Map<String, Long> claimed = Map.of(id("n1"), REACHED - 1, id("n2"), REACHED - 1);

        CommitReply refused = commit(claimed, REACHED - 1, "n1", "n2");
        assertThat(refused.getApplied()).isFalse();
        assertThat(refused.getMemberGenerationsMap()).isEqualTo(Map.of(id("n2"), REACHED));
        assertThat(rig.volume("v")).isEqualTo(before);

        CommitReply applied = commit(claimed, REACHED, "n1", "n2");
        assertThat(applied.getApplied()).isTrue();
        assertThat(applied.getMemberGenerationsMap()).isEqualTo(Map.of(id("n1"), REACHED - 1, id("n2"), REACHED));
        assertThat(replica("n1").generation()).isEqualTo(REACHED - 1);
    }

    @Test
    void aJoinWithoutANewGenerationEndsTheVerdictToo() {
        findWentBack("n2");
        commit(Map.of(), 0, "n1");
        rig.settle();

        commit(Map.of(), 0, "n1", "n2");
        rig.settle();

        assertThat(replica("n2").wentBack()).isFalse();
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void aReplicaThatWentBackIsNamedOnceAndRebuiltWhole() {
        findWentBack("n2");
        assertThat(rig.phase("v")).isEqualTo(Phase.DEGRADED);
        assertThat(rig.volume("v").status().message()).contains("the replica on n2 went back in time");

        commit(Map.of(), 0, "n1");
        rig.settle();
        assertThat(record().member(id("n2"))).get().matches(Member::blank);
        assertThat(replica("n2").mayRebuild()).isTrue();

        rig.agent("n1").holdTargets = false;
        rig.settle();
        showGeneration("n2", REACHED + 1);
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.store.events())
                .filteredOn(event -> event.reason().equals("ReplicaWentBack"))
                .map(Event::message)
                .containsExactly("the replica on n2 went back in time: pool n2 is an earlier copy of itself");
    }

    @Test
    void aReplicaThatIsRebuiltBeforeTheReportIsStillNamed() {
        showGeneration("n2", REACHED + 1);
        findWentBack("n2");
        assertThat(rig.eventReasons()).contains("ReplicaWentBack");
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void aDetachedVolumeKeepsATargetToDropSuchAReplica() {
        findWentBack("n2");
        assertThat(rig.detach("v").status().attachment())
                .get()
                .matches(attachment -> attachment.node().equals("n1"));
    }

    @Test
    void withNoNewerCopyTheVolumeIsFaultedUntilTheNewerDiskIsBack() {
        rig.takeSnapshot("v", "s");
        findWentBack("n1", "n2");
        rig.edit("v", spec -> spec.withAttachment(null).withScrubRequest("now"));
        rig.pass(Duration.ofHours(1));

        assertThat(rig.phase("v")).isEqualTo(Phase.FAULTED);
        assertThat(rig.volume("v").status().message()).contains("n1 went back in time", "put the newer disk back");
        assertThat(record().attachment().exported()).isFalse();
        assertThat(rig.volume("v").status().scrub()).isNull();
        BlockVolumeSpec clone = BlockVolumeSpec.of(GIB, 1).withSource(new VolumeSource("s", ""));
        assertThat(rig.create("clone", clone).status().members()).isEmpty();

        showGeneration("n2", REACHED + 1);
        assertThat(rig.phase("v")).isEqualTo(Phase.DEGRADED);
    }

    @Test
    void anEarlierCopyCanBeSalvaged() {
        findWentBack("n1", "n2");
        rig.detach("v");
        assertThat(Salvage.describe(rig.store, "v", "n2")).contains("an earlier copy of itself");

        Salvage.apply(rig.store, "v", "n2");
        assertThat(replica("n2").generation()).isZero();
        rig.settle();
        showGeneration("n1", REACHED + 1);
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void aVolumeOfEarlierCopiesCanBeDeleted() {
        findWentBack("n1", "n2");
        rig.detach("v");
        rig.delete("v");
        assertThat(rig.store.volumes().list()).isEmpty();
        assertThat(rig.storedReplicas()).isZero();
    }

    @Test
    void recoveryKeepsGenerationsAndGivesAnEarlierCopyNoSay() {
        String first = id("n1");
        String second = id("n2");
        rig.detach("v");
        rig.agent("n1").changeLabels(label -> label.setGeneration(REACHED).putMemberGenerations(second, REACHED));
        // The copy on n2 is from a time when n1 was out of sync.
        rig.agent("n2")
                .changeLabels(label -> label.setGeneration(5)
                        .getRecordBuilder()
                        .setTargetCommits(0)
                        .getMembersBuilderList()
                        .forEach(member ->
                                member.setInSync(!member.getReplicaId().equals(first))));
        rig.loseResources();

        Recovery.run(rig.store, false);

        assertThat(rig.inSync("v")).contains("n1");
        assertThat(rig.volume("v").status().replicas())
                .map(ReplicaStatus::generation)
                .containsOnly(REACHED);
    }

    /** With {@code raced}, the clone has got the UUID into its status, as through another gateway. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClonedDiskNeverGetsTheReplicasOfItsOriginal(boolean raced) {
        addCloneOfN2();
        if (raced) {
            String poolId = rig.pool("n2").status().poolId();
            StoragePool clone = rig.pool("a");
            rig.store
                    .pools()
                    .updateStatus(clone.withStatus(
                            clone.status().withDisk(poolId, 10 * GIB, 0).withPhase(StoragePoolStatus.Phase.READY, "")));
            rig.restartControlPlane();
        }
        rig.kill("n2");

        assertThat(rig.nodes("v")).containsExactly("n1", "n2");
        assertThat(rig.pool("a").status().phase()).isEqualTo(StoragePoolStatus.Phase.REFUSED);
        assertThat(rig.pool("a").status().message()).contains("the UUID of pool n2");
        rig.revive("n2");
        assertThat(rig.inSync("v")).containsExactly("n1", "n2");
        assertThat(rig.pool("n2").ready()).isTrue();
    }

    @Test
    void aMovedDiskKeepsItsReplicasThroughARestartOfItsNewAgent() {
        rig.detach("v");
        List<String> replicas =
                record().members().stream().map(Member::replicaId).toList();
        addCloneOfN2();
        rig.kill("n1");
        rig.kill("n2");
        rig.editPool("n2", spec -> spec.withForget(true));
        rig.kill("a");
        rig.revive("a");
        rig.revive("n1");
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);

        rig.kill("a");
        assertThat(rig.nodes("v")).containsExactly("a", "n1");
        assertThat(record().members()).map(Member::replicaId).isEqualTo(replicas);
    }

    /** Its name comes first, which must not matter. */
    private void addCloneOfN2() {
        rig.addNode("a", 10 * GIB);
        rig.kill("a");
        rig.agent("a").cloneDiskOf(rig.agent("n2"));
        rig.revive("a");
    }

    private void showGeneration(String node, long generation) {
        rig.agent(node).changeLabels(label -> label.setGeneration(generation));
        rig.settle();
    }

    /** The target on n1 restarts, and finds these while it opens. */
    private void findWentBack(String... nodes) {
        rig.agent("n1").holdTargets = true;
        rig.agent("n1").disconnect();
        Arrays.stream(nodes).forEach(node -> rig.agent("n1").wentBackFrom.put(id(node), REACHED));
        rig.revive("n1");
    }

    private CommitReply commit(Map<String, Long> generations, long issued, String... inSync) {
        CommitRequest request = CommitRequest.newBuilder()
                .setNode("n1")
                .setVolumeName("v")
                .setVolumeId(record().volumeId())
                .setExpectedEpoch(record().epoch())
                .setAttachmentId(record().attachment().id())
                .addAllInSyncReplicaIds(Arrays.stream(inSync).map(this::id).toList())
                .putAllMemberGenerations(generations)
                .setIssuedGeneration(issued)
                .build();
        return Commits.commit(rig.store.volumes(), request, rig.clock);
    }

    private VolumeRecord record() {
        return rig.volume("v").status().record();
    }

    private String id(String node) {
        return replica(node).id();
    }

    private ReplicaStatus replica(String node) {
        return rig.volume("v").status().replicas().stream()
                .filter(replica -> replica.node().equals(node))
                .findFirst()
                .orElseThrow();
    }
}
