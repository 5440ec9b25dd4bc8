package io.stowage.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.admin.Progress;
import io.stowage.admin.migration.MigrationRequest;
import io.stowage.admin.migration.MigrationResult;
import io.stowage.admin.migration.Migrations;
import io.stowage.admin.migration.QualifiedClaim;
import io.stowage.e2e.fixture.Exec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** A claim that a test migrates, one move at a time. Its old volume has its name, and its data is at the path. */
record OldClaim(MigrationCluster cluster, QualifiedClaim claim, Path path, String fingerprint) {
    /** Ends a command right after a write, with no clean-up, as SIGKILL would. */
    private static final class Death extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static String fingerprintOf(Path path) {
        return Exec.of("bash", "-ec", ForeignVolumes.FINGERPRINT, "fingerprint", path)
                .ok();
    }

    OldClaim bound() {
        Wait.on("the binding").until(() -> live().getStatus().getPhase().equals("Bound"));
        return this;
    }

    MigrationRequest request() {
        return new MigrationRequest(claim, MigrationCluster.CLASS, null, "");
    }

    /** Runs the command for one move. False if that ended the migration. */
    boolean dies(Consumer<String> moves) {
        Optional<MigrationResult> result = oneMove(migrations -> migrations.migrate(request()), moves);
        result.ifPresent(end -> assertThat(end).isInstanceOf(MigrationResult.Moved.class));
        return result.isEmpty();
    }

    /** With a new command for each move. */
    MigrationResult rollBack() {
        return Stream.generate(() -> oneMove(migrations -> migrations.rollBack(claim), _ -> {}))
                .limit(30)
                .filter(Optional::isPresent)
                .findFirst()
                .orElseThrow()
                .orElseThrow();
    }

    private Optional<MigrationResult> oneMove(Function<Migrations, MigrationResult> command, Consumer<String> moves) {
        try {
            return Optional.of(command.apply(cluster.migrations(Progress.silent(), moves.andThen(_ -> {
                throw new Death();
            }))));
        } catch (Death _) {
            return Optional.empty();
        }
    }

    void runUntil(String lastMove) {
        List<String> moves = new ArrayList<>();
        do {
            assertThat(dies(moves::add)).as("%s among %s", lastMove, moves).isTrue();
        } while (!moves.getLast().contains(lastMove));
    }

    PersistentVolume assertMoved() {
        PersistentVolume fresh = volume();
        assertThat(fresh.getSpec().getCsi().getDriver()).isEqualTo("csi.stowage.io");
        assertThat(policyOf(fresh)).isEqualTo("Delete");
        assertThat(fingerprintOf(cluster.pods().pathOf(fresh))).isEqualTo(fingerprint);
        assertThat(fingerprintOf(path)).isEqualTo(fingerprint);
        assertThat(policyOf(oldVolume())).isEqualTo("Retain");
        Wait.on("the release").until(() -> oldVolume().getStatus().getPhase().equals("Released"));
        awaitNoHelpers();
        return fresh;
    }

    void assertRolledBack() {
        assertThat(volume().getMetadata().getName()).isEqualTo(claim.name());
        assertThat(policyOf(oldVolume())).isEqualTo("Delete");
        assertThat(live().isMarkedForDeletion()).isFalse();
        assertThat(live().getFinalizers()).doesNotContain("stowage.io/migration");
        assertThat(live().getSpec().getStorageClassName()).isEqualTo("foreign");
        assertThat(fingerprintOf(path)).isEqualTo(fingerprint);
        awaitNoHelpers();
        Wait.on("the copy to be freed")
                .untilAsserted(() -> assertThat(
                                client().persistentVolumes().list().getItems())
                        .noneMatch(volume ->
                                volume.getSpec().getClaimRef().getNamespace().equals(ControlPlane.NAMESPACE)));
    }

    void awaitNoHelpers() {
        assertThat(oldVolume().getMetadata().getLabels()).isEmpty();
        Wait.on("the helpers to go")
                .untilAsserted(() -> assertThat(Stream.of(
                                client().pods()
                                        .inAnyNamespace()
                                        .withLabel("stowage.io/migration")
                                        .list(),
                                client().persistentVolumeClaims()
                                        .inAnyNamespace()
                                        .withLabel("stowage.io/migration")
                                        .list(),
                                client().storage()
                                        .v1()
                                        .storageClasses()
                                        .withLabel("stowage.io/migration")
                                        .list()))
                        .allMatch(list -> list.getItems().isEmpty()));
    }

    PersistentVolumeClaim live() {
        return client().persistentVolumeClaims()
                .inNamespace(claim.namespace())
                .withName(claim.name())
                .require();
    }

    PersistentVolume volume() {
        PersistentVolumeClaim live = live();
        assertThat(live.getStatus().getPhase()).isEqualTo("Bound");
        PersistentVolume volume = client().persistentVolumes()
                .withName(live.getSpec().getVolumeName())
                .require();
        assertThat(volume.getSpec().getClaimRef().getUid())
                .isEqualTo(live.getMetadata().getUid());
        return volume;
    }

    PersistentVolume oldVolume() {
        return client().persistentVolumes().withName(claim.name()).require();
    }

    static String policyOf(PersistentVolume volume) {
        return volume.getSpec().getPersistentVolumeReclaimPolicy();
    }

    private KubernetesClient client() {
        return cluster.plane().client();
    }
}
