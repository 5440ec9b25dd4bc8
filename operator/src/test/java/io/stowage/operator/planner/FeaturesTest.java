package io.stowage.operator.planner;

import static io.stowage.operator.rig.Rig.GIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.BlockVolumeStatus.Phase;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeRecord;
import io.stowage.crds.VolumeSource;
import io.stowage.operator.gateway.Commits;
import io.stowage.operator.recovery.Recovery;
import io.stowage.operator.recovery.Salvage;
import io.stowage.operator.rig.Rig;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.protocol.Features;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.resources.Event;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The control plane among agents of other versions, and with volumes that a later version has used. */
class FeaturesTest {
    private static final String OURS = Features.GENERATIONS;
    private static final String LATER = "levitation";

    private final Rig rig = Rig.ofNodes(3);

    @BeforeEach
    void createVolumeOnN1AndN2() {
        rig.create("v", BlockVolumeSpec.of(GIB, 2));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2");
    }

    @Test
    void aPoolShowsWhatItsAgentLastAnnounced() {
        rig.kill("n1");
        assertThat(rig.pool("n1").status().agent().features()).isEqualTo(Features.OURS);

        rig.agent("n1").features = List.of();
        rig.revive("n1");
        assertThat(rig.pool("n1").status().agent().features()).isEmpty();
    }

    @Test
    void aFeatureMayBeUsedOnceEveryPartHasIt() {
        restart("n2", List.of());
        restart("n3", List.of());
        assertThat(whyNot(OURS)).contains(lack(OURS, "the agent on n2"));

        restart("n2", Features.OURS);
        assertThat(whyNot(OURS)).isEmpty();
        assertThat(whyNot(LATER)).contains(lack(LATER, "the control plane"));

        rig.attach("v", "n3");
        assertThat(whyNot(OURS)).contains(lack(OURS, "the target on n3"));
        restart("n3", Features.OURS);
        assertThat(whyNot(OURS)).isEmpty();
    }

    @Test
    void anAgentCountsOnlyThroughAGatewayThatHasTheFeature() {
        StoragePool pool = rig.pool("n1");
        AgentStatus agent = new AgentStatus("", "", "", true, "", "", Features.OURS, List.of());
        assertThat(FeatureChecks.whyNotOn(pool.withStatus(pool.status().withAgent(agent)), List.of(OURS)))
                .contains(lack(OURS, "the gateway of n1"));
    }

    @Test
    void noReplicaIsPlacedOnAnAgentUntilItHasWhatTheVolumeNeeds() {
        restart("n3", List.of());
        need(OURS);

        assertThat(rig.edit("v", spec -> spec.withReplicas(3)).status().message())
                .contains(lack(OURS, "the agent on n3"));
        assertThat(rig.nodes("v")).containsExactly("n1", "n2");
        assertThat(rig.create("plain", 3).status().phase()).isEqualTo(Phase.HEALTHY);

        restart("n3", Features.OURS);
        assertThat(rig.inSync("v")).containsExactly("n1", "n2", "n3");
        assertThat(rig.volume("v").status().neededFeatures()).contains(OURS);
    }

    @Test
    void noTargetIsGivenToAnAgentUntilItHasWhatTheVolumeNeeds() {
        restart("n3", List.of());
        need(OURS);

        assertThat(rig.attach("v", "n3").attachmentFailure()).contains(lack(OURS, "the agent on n3"));
        assertThat(rig.agent("n3").targets()).isEmpty();

        restart("n3", Features.OURS);
        assertThat(rig.volume("v").servingOn("n3")).isTrue();
    }

    @Test
    void aReplicaWhoseAgentWasRolledBackCountsAsAwayAndIsReplaced() {
        need(OURS);
        restart("n1", List.of());
        assertThat(rig.phase("v")).isEqualTo(Phase.DEGRADED);
        assertThat(rig.volume("v").status().message()).contains(lack(OURS, "the agent on n1"));

        rig.pass(Duration.ofHours(1));
        assertThat(rig.nodes("v")).containsExactly("n2", "n3");
        assertThat(rig.storedReplicas()).isEqualTo(2);
    }

    @Test
    void aVolumeThatNeedsALaterFeatureIsLeftAsItIs() {
        rig.attach("v", "n1");
        BlockVolumeStatus before = need(LATER).status();
        assertThat(rig.agent("n1").targets()).isEmpty();

        rig.edit("v", spec -> spec.withReplicas(3).withAttachment(null));
        rig.kill("n2");
        rig.delete("v");
        rig.pass(Duration.ofHours(1));
        CommitRequest commit = CommitRequest.newBuilder()
                .setVolumeName("v")
                .setVolumeId(before.record().volumeId())
                .build();
        assertThatThrownBy(() -> Commits.commit(rig.store.volumes(), commit, rig.clock))
                .hasMessage(lack(LATER, "this gateway"));
        assertThatThrownBy(() -> Salvage.apply(rig.store, "v", "n1")).hasMessage(lack(LATER, "this command"));

        assertThat(rig.volume("v").status()).isEqualTo(before);
        assertThat(rig.storedReplicas()).isEqualTo(2);
        assertThat(rig.store.events())
                .map(Event::message)
                .contains(lack(LATER, "this gateway"), lack(LATER, "this planner"));
    }

    @Test
    void aVolumeThatNeedsALaterFeatureIsNotCloned() {
        rig.takeSnapshot("v", "s");
        need(LATER);

        BlockVolume clone = rig.create("clone", BlockVolumeSpec.of(GIB, 1).withSource(new VolumeSource("s", "")));

        assertThat(clone.status().message()).contains(lack(LATER, "this planner"));
        assertThat(clone.status().members()).isEmpty();
    }

    @Test
    void theVolumeTellsWhyAnAgentRefusesItsReplica() {
        rig.agent("n2").changeLabels(label -> label.addNeededFeatures(LATER));
        rig.settle();
        assertThat(rig.volume("v").status().message()).contains("the replica on n2 cannot be used", LATER);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLabelThatNeedsALaterFeatureIsNotRecovered(boolean inItsRecord) {
        rig.attach("v", "n1");
        rig.detach("v");
        rig.agent("n2").changeLabels(label -> {
            if (inItsRecord) {
                label.getRecordBuilder().addNeededFeatures(LATER);
            } else {
                label.addNeededFeatures(LATER);
            }
        });
        rig.loseResources();

        assertThat(Recovery.run(rig.store, true))
                .containsExactly(new Recovery.Outcome("v", "", false, lack(LATER, "this command")));
        assertThat(rig.store.volumes().list()).isEmpty();
    }

    @Test
    void aRecoveredVolumeNeedsWhatItNeededBefore() {
        need(OURS);
        rig.attach("v", "n1");
        rig.loseResources();
        Recovery.run(rig.store, false);
        assertThat(rig.volume("v").status().neededFeatures()).contains(OURS);
    }

    private void restart(String node, List<String> features) {
        rig.agent(node).disconnect();
        rig.agent(node).features = features;
        rig.revive(node);
    }

    private BlockVolume need(String feature) {
        BlockVolume volume = rig.volume("v");
        VolumeRecord record = volume.status().record();
        VolumeRecord next = record.withEpoch(record.epoch() + 1).withNeededFeatures(List.of(feature));
        BlockVolume written = rig.store
                .volumes()
                .updateStatus(volume.withStatus(volume.status().withRecord(next)));
        rig.settle();
        return written;
    }

    private Optional<String> whyNot(String feature) {
        return FeatureChecks.whyNot(
                List.of(feature),
                rig.volume("v").status(),
                id -> rig.store.pools().list().stream()
                        .filter(pool -> pool.status().poolId().equals(id))
                        .findFirst());
    }

    private static String lack(String feature, String part) {
        return "the volume needs the feature " + feature + ", which " + part + " lacks: upgrade it";
    }
}
