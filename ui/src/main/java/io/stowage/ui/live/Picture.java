package io.stowage.ui.live;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.ClusterStatus;
import io.stowage.admin.diagnostics.Problem;
import io.stowage.crds.BackupPolicy;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.StoragePool;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The cluster at one moment.
 *
 * @param volumes by name, the worst first. Holders are among them, since they take space
 * @param problems by their subject, the worst first
 * @param warnings what could not be read
 */
public record Picture(
        Instant takenAt,
        ClusterStatus status,
        Map<String, BlockVolume> volumes,
        List<BlockSnapshot> snapshots,
        List<BackupPolicy> policies,
        Map<String, List<Problem>> problems,
        List<String> warnings) {

    /** Those that {@code volume list} shows. */
    public Stream<BlockVolume> listedVolumes() {
        return volumes.values().stream().filter(volume -> !volume.holder());
    }

    public BlockVolume volume(String name) {
        return found(Optional.ofNullable(volumes.get(name)), "volume", name);
    }

    public StoragePool pool(String name) {
        return found(
                status.pools().stream().filter(pool -> pool.name().equals(name)).findFirst(), "pool", name);
    }

    public BackupPolicy policy(String name) {
        return found(
                policies.stream().filter(policy -> policy.name().equals(name)).findFirst(), "policy", name);
    }

    public List<BackupPolicy> policiesOf(BlockVolume volume) {
        return policies.stream()
                .filter(policy -> policy.getSpec().selector().matches(volume))
                .toList();
    }

    /** NAMESPACE/NAME, or empty. */
    public String claimOf(String volume) {
        return status.claims().getOrDefault(volume, "");
    }

    /** The subject is written as in {@code volume/data}. */
    public List<Problem> problemsOf(String subject) {
        return problems.getOrDefault(subject, List.of());
    }

    /** A volume that is Healthy can have one too, such as lost blocks or failing I/O. */
    public Optional<Problem> worstProblemOf(BlockVolume volume) {
        return problemsOf("volume/" + volume.name()).stream().findFirst();
    }

    private static <T> T found(Optional<T> resource, String noun, String name) {
        return resource.orElseThrow(() -> new UserError(ErrorKind.NOT_FOUND, "there is no " + noun + " " + name));
    }
}
