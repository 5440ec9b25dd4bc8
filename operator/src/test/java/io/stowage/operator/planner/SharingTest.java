package io.stowage.operator.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ScsiReservations;
import io.stowage.crds.Sharer;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.rig.Rig;
import io.stowage.protocol.Features;
import io.stowage.resources.NodeFacts;
import io.stowage.resources.local.MemoryStore;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharingTest {
    private final Rig rig = Rig.ofNodes(4);

    @BeforeEach
    void createVolume() {
        rig.create("v", BlockVolumeSpec.of(Rig.GIB, 3).withShared(true));
    }

    @Test
    void theTargetStaysUntilItsNodeDetachesAndThenPrefersAWriterWithAReplica() {
        List<String> holders = rig.nodes("v");
        String bare = Stream.of("n1", "n2", "n3", "n4")
                .filter(node -> !holders.contains(node))
                .findFirst()
                .orElseThrow();
        attach(holders.get(0), false);
        Attachment first = target();
        attach(bare, false);
        attach(holders.get(1), true);
        attach(holders.get(2), false);
        assertThat(target().id()).isEqualTo(first.id());
        assertThat(rig.volume("v").status().neededFeatures()).contains(Features.SHARED_VOLUMES);

        detach(holders.get(0));
        assertThat(target().node()).isEqualTo(holders.get(2));
        assertThat(rig.eventReasons()).contains("TargetMoved");
        attach(holders.get(0), false);
        assertThat(target().node()).isEqualTo(holders.get(2));
    }

    @Test
    void theTargetLeavesANodeOnlyOnceKubernetesAndTheGatewayHaveBothLostIt() {
        attach("n1", false);
        attach("n2", false);
        setReady("n1", false);
        assertThat(target().node()).isEqualTo("n1");
        setReady("n1", true);
        rig.kill("n1");
        assertThat(target().node()).isEqualTo("n1");

        setReady("n1", false);
        assertThat(target().node()).isEqualTo("n2");
        setReady("n1", true);
        rig.revive("n1");
        assertThat(target().node()).isEqualTo("n2");
        assertThat(rig.volume("v").status().sharers()).extracting(Sharer::node).containsExactly("n1", "n2");
    }

    @Test
    void nothingIsSharedWhileAReplicasAgentIsOfTheFirstRelease() {
        String old = rig.nodes("v").getFirst();
        announce(old, List.of());
        attach("n1", false);
        assertThat(rig.volume("v").status().sharers()).isEmpty();
        assertThat(rig.volume("v").status().message()).contains("shared-volumes, which the agent on " + old + " lacks");

        announce(old, Features.OURS);
        assertThat(rig.volume("v").status().sharers()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void registrationsOutlastTheLastNodeOnlyWithAptpl(boolean aptpl) {
        attach("n1", false);
        attach("n2", false);
        ScsiReservations held = new ScsiReservations(2, 1, "n1/a", Map.of("n1/a", "a"), aptpl, "");
        BlockVolume volume = rig.volume("v");
        VolumeRecord record = volume.status().record();
        rig.store
                .volumes()
                .updateStatus(volume.withStatus(
                        volume.status().withRecord(record.withReservations(held).withEpoch(record.epoch() + 1))));

        detach("n1");
        assertThat(rig.volume("v").status().record().reservations()).isEqualTo(held);
        detach("n2");
        assertThat(rig.volume("v").status().record().reservations())
                .isEqualTo(aptpl ? new ScsiReservations(0, 1, "n1/a", held.keys(), true, "") : null);
        assertThat(rig.volume("v").detached()).isTrue();
    }

    @Test
    void aRecoveryKeepsTheSharersThatWereRestoredAndRemakesALostVolumeAsShared() {
        attach("n1", false);
        attach("n2", false);
        List<String> ids =
                rig.volume("v").status().sharers().stream().map(Sharer::id).toList();
        MemoryStore.Backup backup = rig.store.backup();
        rig.takeSnapshot("v", "later");
        rig.restore(backup);
        assertThat(Recovery.run(rig.store, false)).isNotEmpty().allMatch(Recovery.Outcome::recovered);
        rig.settle();
        assertThat(rig.volume("v").status().sharers()).extracting(Sharer::id).isEqualTo(ids);
        assertThat(target().exported()).isTrue();

        rig.loseResources();
        Recovery.run(rig.store, false);
        rig.settle();
        assertThat(rig.volume("v"))
                .matches(BlockVolume::usable)
                .matches(BlockVolume::detached)
                .matches(volume -> volume.getSpec().shared());
    }

    @Test
    void aDeletionWaitsForTheLastNode() {
        attach("n1", false);
        attach("n2", false);
        rig.delete("v");
        detach("n1");
        assertThat(rig.volume("v").status().message()).contains("once it is detached from n2");

        rig.store.volumes().edit("v", volume -> volume.withSpec(volume.getSpec().withoutSharer("n2")));
        rig.settle();
        assertThat(rig.store.volumes().list()).isEmpty();
        assertThat(rig.storedReplicas()).isZero();
    }

    private void attach(String node, boolean readOnly) {
        rig.edit("v", spec -> spec.withSharer(SharerRequest.to(node, readOnly)));
    }

    private void detach(String node) {
        rig.edit("v", spec -> spec.withoutSharer(node));
    }

    private Attachment target() {
        return rig.volume("v").status().attachment().orElseThrow();
    }

    private void setReady(String node, boolean ready) {
        rig.store.putNode(new NodeFacts(node, Map.of(), false, ready));
        rig.settle();
    }

    private void announce(String node, List<String> features) {
        rig.kill(node);
        rig.agent(node).features = features;
        rig.revive(node);
    }
}
