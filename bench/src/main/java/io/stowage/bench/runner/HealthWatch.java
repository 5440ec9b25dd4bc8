package io.stowage.bench.runner;

import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.VolumeRecord;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells from samples whether an attached volume was Healthy throughout. A replica that left and rejoined between two
 * samples is noticed too, because the record counts the target's commits.
 */
final class HealthWatch {
    private @Nullable Long firstCommits;
    private @Nullable String problem;

    void observe(BlockVolume volume) {
        BlockVolumeStatus status = volume.status();
        VolumeRecord record = status.record();
        if (problem != null) {
            return;
        }
        if (status.phase() != BlockVolumeStatus.Phase.HEALTHY || record == null) {
            problem = "the volume was " + status.phase() + ", not Healthy"
                    + (status.message().isEmpty() ? "" : ": " + status.message());
        } else if (firstCommits == null) {
            firstCommits = record.targetCommits();
        } else if (firstCommits != record.targetCommits()) {
            problem = "the volume was not Healthy throughout: it lost a replica, or its target restarted";
        }
    }

    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }
}
