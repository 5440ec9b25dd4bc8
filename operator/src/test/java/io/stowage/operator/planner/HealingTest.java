package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.v1.PoolReport;
import io.stowage.protocol.v1.Setback;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealingTest {

    private final Rig rig = Rig.ofNodes(4);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
# replaceAfter | attached | minutes away | in sync
'' | true | 9 | n1 n2
'' | true | 11 | n1 n2 n4
'' | false | 9 | n1 n2 n3
'' | false | 11 | n1 n2 n4
90s | true | 2 | n1 n2 n4
never | true | 10000 | n1 n2
""")
    void replacesAReplicaThatStaysAway(String replaceAfter, boolean attached, int minutes, String inSync) {
        rig.create("v", BlockVolumeSpec.of(GIB, 3).withReplaceAfter(replaceAfter));
        if (attached) {
            rig.attach("v", "n1");
        }
        rig.kill("n3");
        assertThat(rig.phase("v")).isEqualTo(Phase.DEGRADED);
        rig.pass(Duration.ofMinutes(minutes));
        assertThat(String.join(" ", rig.inSync("v"))).isEqualTo(inSync);

        rig.revive("n3");
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.storedReplicas()).isEqualTo(3);
        assertThat(rig.volume("v").status().attachment().isPresent()).isEqualTo(attached);
    }

    @Test
    void theAbsenceIsTimedAcrossARestartOfTheControlPlane() {
        rig.create("v", 3);
        rig.kill("n3");
        rig.pass(Duration.ofMinutes(8));
        rig.restartControlPlane();
        rig.pass(Duration.ofMinutes(3));
        assertThat(rig.inSync("v")).containsExactly("n1", "n2", "n4");
    }

    @Test
    void aDetachedVolumeCatchesUpUnderATargetWithoutALun() {
        rig.create("v", 2);
        rig.attach("v", "n4");
        rig.kill("n2");
        rig.write("v", "new");
        rig.detach("v");
        rig.holdWork = true;
        rig.revive("n2");
        BlockVolume healing = rig.volume("v");
        assertThat(healing.detached()).isTrue();
        assertThat(healing.status().attachment().map(Attachment::node)).contains("n1");
        assertThat(healing.status().replicas())
                .extracting(ReplicaStatus::state, ReplicaStatus::rebuildPercent)
                .containsExactly(tuple(ReplicaStatus.State.IN_SYNC, null), tuple(ReplicaStatus.State.REBUILDING, 50));

        rig.releaseWork();
        assertThat(rig.inSync("v")).hasSize(2);
        assertThat(rig.read("v")).isEqualTo("new");
        assertThat(rig.volume("v").status().attachment()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
fail
replace
lose
forget
""")
    void aReplicaWhoseDataIsGoneIsReplacedAtOnce(String fault) {
        rig.create("v", 3);
        rig.attach("v", "n1");
        rig.write("v", "data");
        String lost = rig.volume("v").status().members().get(2).replicaId();
        switch (fault) {
            case "fail" -> rig.agent("n3").poolState = PoolReport.State.FAILED;
            case "replace" -> rig.agent("n3").replaceDisk();
            case "lose" -> rig.agent("n3").loseReplicas();
            default -> {
                rig.kill("n3");
                rig.editPool("n3", spec -> spec.withForget(true));
            }
        }
        rig.settle();
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
        assertThat(rig.volume("v").status().members())
                .extracting(Member::replicaId)
                .hasSize(3)
                .doesNotContain(lost);
        assertThat(rig.read("v")).isEqualTo("data");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
1 | 4 | true
2 | 3 | false
4 | 1 | true
3 | 2 | false
""")
    void followsTheReplicaCount(int from, int to, boolean attached) {
        rig.create("v", from);
        rig.attach("v", "n" + from);
        rig.write("v", "data");
        if (!attached) {
            rig.detach("v");
        }
        rig.edit("v", spec -> spec.withReplicas(to));
        assertThat(rig.inSync("v")).hasSize(to);
        assertThat(rig.storedReplicas()).isEqualTo(to);
        assertThat(rig.read("v")).isEqualTo("data");
        if (attached) {
            assertThat(rig.nodes("v")).as("the local replica stays").contains("n" + from);
        }
    }

    @Test
    void fewerReplicasMeansLosingTheStaleOne() {
        rig.create("v", 3);
        rig.attach("v", "n1");
        rig.kill("n2");
        rig.edit("v", spec -> spec.withReplicas(2));
        assertThat(rig.nodes("v")).containsExactly("n1", "n3");
        assertThat(rig.phase("v")).isEqualTo(Phase.HEALTHY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
1
2
3
""")
    void aDrainNeverLowersRedundancy(int replicas) {
        rig.create("v", replicas);
        rig.store.pools().edit("n1", pool -> pool.withSpec(pool.getSpec().withDrain(true)));
        while (rig.step()) {
            assertThat(rig.inSync("v")).hasSizeGreaterThanOrEqualTo(replicas);
        }
        assertThat(rig.nodes("v")).hasSize(replicas).doesNotContain("n1");
        assertThat(rig.pool("n1").vacated()).isTrue();
    }

    @Test
    void aDrainWaitsWhenThereIsNowhereToGo() {
        rig.create("v", 4);
        rig.editPool("n1", spec -> spec.withDrain(true));
        rig.pass(Duration.ofHours(1));
        assertThat(rig.inSync("v")).hasSize(4);
        assertThat(rig.pool("n1").vacated()).isFalse();
        assertThat(rig.volume("v").status().message()).contains("no other node has a pool");
    }

    @Test
    void aCancelledDrainKeepsTheOldReplica() {
        rig.create("v", 2);
        rig.holdWork = true;
        rig.editPool("n1", spec -> spec.withDrain(true));
        assertThat(rig.nodes("v")).hasSize(3);
        rig.editPool("n1", spec -> spec.withDrain(false));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2");
        assertThat(rig.storedReplicas()).isEqualTo(2);
    }

    @Test
    void aDeletionWaitsForAnAbsentPoolUntilItIsForgotten() {
        rig.create("v", 2);
        rig.kill("n2");
        rig.delete("v");
        assertThat(rig.volume("v").status().message()).contains("return or are forgotten: n2");
        rig.editPool("n2", spec -> spec.withForget(true));
        assertThat(rig.store.volumes().list()).isEmpty();
    }

    @Test
    void aDeletionWaitsForTheDetach() {
        rig.create("v", 2);
        rig.attach("v", "n1");
        rig.delete("v");
        assertThat(rig.volume("v").servingOn("n1")).isTrue();
        rig.store.volumes().edit("v", volume -> volume.withSpec(volume.getSpec().withAttachment(null)));
        rig.settle();
        assertThat(rig.store.volumes().list()).isEmpty();
        assertThat(rig.storedReplicas()).isZero();
    }

    @Test
    void forgettingTheLastCopyFaultsTheVolumeAndNeverEmptiesIt() {
        rig.create("v", 1);
        rig.kill("n1");
        rig.editPool("n1", spec -> spec.withForget(true));
        rig.pass(Duration.ofHours(1));
        assertThat(rig.phase("v")).isEqualTo(Phase.FAULTED);
        assertThat(rig.nodes("v")).containsExactly("n1");
        assertThat(rig.pool("n1").vacated()).isTrue();
    }

    @Test
    void theTargetAndTheUserHearOfMinReplicas() {
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withMinReplicas(2));
        rig.attach("v", "n1");
        rig.kill("n2");
        assertThat(rig.agent("n1").targets().getFirst().getVolume().getMinReplicas())
                .isEqualTo(2);
        assertThat(rig.volume("v").status().message()).contains("writes wait for 2");
    }

    @Test
    void aNodeRebuildsTwoReplicasAtATime() {
        List<String> names = IntStream.range(0, 6).mapToObj(i -> "v" + i).toList();
        names.forEach(name -> {
            rig.create(name, 4);
            rig.attach(name, "n1");
        });
        rig.kill("n4");
        rig.holdWork = true;
        rig.revive("n4");
        assertThat(rebuilds()).isEqualTo(2);
        rig.pass(Duration.ofHours(5));
        assertThat(rig.volume("v5").status().message()).contains("waits for its turn");

        rig.holdWork = false;
        while (rig.step()) {
            assertThat(rebuilds()).isLessThanOrEqualTo(2);
        }
        assertThat(names).allMatch(name -> rig.phase(name) == Phase.HEALTHY);
    }

    @Test
    void aLongSweepIsNotHeldAgainstTheReplicaThatWaitsForIt() {
        rig.create("v", 3);
        rig.attach("v", "n1");
        List<String> nodes = rig.inSync("v");
        rig.kill(nodes.getLast());
        rig.sweeping = true;
        rig.revive(nodes.getLast());
        rig.pass(Duration.ofHours(5));
        assertThat(rig.volume("v").status().replicas()).hasSize(3);

        rig.sweeping = false;
        rig.settle();
        assertThat(rig.inSync("v")).isEqualTo(nodes);
    }

    @Test
    void aReplicaThatOpensAgainIsJudgedByItsNextRebuild() {
        rig.create("v", 3);
        String id = rig.attach("v", "n1").status().members().getLast().replicaId();
        rig.kill("n3");
        rig.sweeping = true;
        rig.setbacks.put(id, Setback.RETRYING);
        rig.revive("n3");
        rig.pass(Duration.ofHours(5));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2", "n3");

        rig.setbacks.put(id, Setback.FAILING);
        rig.settle();
        assertThat(rig.nodes("v")).containsExactly("n1", "n2", "n3", "n4");

        rig.setbacks.put(id, Setback.RETRYING);
        rig.settle();
        assertThat(rig.nodes("v")).as("its replacement goes on").contains("n4");
    }

    private long rebuilds() {
        return rig.store.volumes().list().stream()
                .flatMap(volume -> volume.status().replicas().stream())
                .filter(ReplicaStatus::mayRebuild)
                .count();
    }

    @ParameterizedTest
    @CsvSource({"overcommitment", "snapshots"})
    void aReplicaInAFullPoolRejoinsOnlyWithRoom(String cause) {
        if (cause.equals("snapshots")) {
            rig.agent("n2").snapshotBytes = 9 * GIB;
        } else {
            rig.editPool("n2", spec -> spec.withOvercommitPercent(200));
            rig.create("filler", BlockVolumeSpec.of(10 * GIB, 1).withPreferredNode("n2"));
        }
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withPreferredNode("n2"));
        rig.attach("v", "n1");
        rig.kill("n2");
        rig.agent("n2").usedBytes = 10 * GIB;
        rig.revive("n2");
        assertThat(rig.volume("v").status().message()).contains("waits for room");
        assertThat(rig.eventReasons()).contains("PoolFull");

        rig.agent("n2").usedBytes = 8 * GIB;
        rig.settle();
        assertThat(rig.inSync("v")).containsExactly("n1", "n2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
# scrubInterval | days | scrubs
'' | 29 | 0
'' | 61 | 2
12h | 2 | 4
never | 400 | 0
""")
    void scrubsOnASchedule(String interval, int days, int scrubs) {
        rig.create("v", BlockVolumeSpec.of(GIB, 2).withScrubInterval(interval));
        rig.pass(Duration.ofDays(days));
        assertThat(rig.eventReasons()).filteredOn("Scrubbed"::equals).hasSize(scrubs);
    }

    @Test
    void scheduledScrubsTakeTurnsButRequestedOnesDoNot() {
        List<String> names = List.of("a", "b", "c");
        names.forEach(name -> rig.create(
                name, BlockVolumeSpec.of(GIB, 1).withPreferredNode("n1").withScrubInterval("1d")));
        rig.holdWork = true;
        rig.pass(Duration.ofDays(1));
        assertThat(rig.agent("n1").targets()).hasSize(1);
        rig.edit("c", spec -> spec.withScrubRequest("now"));
        assertThat(rig.agent("n1").targets()).hasSize(2);

        rig.releaseWork();
        assertThat(rig.eventReasons()).filteredOn("Scrubbed"::equals).hasSize(3);
        assertThat(rig.volume("c").status().scrub().answered()).isEqualTo("now");
    }

    @Test
    void anAttachmentMovesAndEndsWithoutItsDeadNode() {
        rig.create("v", 2);
        rig.attach("v", "n3");
        rig.kill("n3");
        assertThat(rig.volume("v").servingOn("n3")).isFalse();
        assertThat(rig.attach("v", "n4").servingOn("n4")).isTrue();
        rig.kill("n4");
        assertThat(rig.detach("v").detached()).isTrue();
    }
}
