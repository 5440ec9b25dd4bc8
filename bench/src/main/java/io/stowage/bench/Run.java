package io.stowage.bench;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One measurement of a workload, on one kind of volume. It has figures or a failure, never both, so that a failed run
 * cannot pass for a result.
 *
 * @param provisioner runs with the same one are compared with each other
 * @param shareOfOneReplica its speed over that of the provisioner's run with one replica
 */
public record Run<F extends Run.Measured>(
        String name,
        @Nullable String provisioner,
        @Nullable Integer replicas,
        @Nullable F figures,
        @Nullable Double shareOfOneReplica,
        @Nullable String failure) {

    public interface Measured {
        /** Higher is faster. The unit does not matter, since only ratios are shown. */
        double speed();
    }

    /** The kind of volume that a run is about to measure. */
    public record Subject(
            String name,
            @Nullable String provisioner,
            @Nullable Integer replicas) {
        public <M extends Measured> Run<M> measured(M figures) {
            return new Run<>(name, provisioner, replicas, figures, null, null);
        }

        public <M extends Measured> Run<M> failed(String why) {
            return new Run<>(name, provisioner, replicas, null, null, why);
        }
    }

    public static String nameFor(int replicas) {
        return replicas + (replicas == 1 ? " replica" : " replicas");
    }

    public static <F extends Measured> List<Run<F>> withShares(List<Run<F>> runs) {
        return runs.stream()
                .map(run -> runs.stream()
                        .filter(other -> Objects.equals(other.replicas, 1))
                        .filter(other -> Objects.equals(other.provisioner, run.provisioner))
                        .findFirst()
                        .map(run::comparedWith)
                        .orElse(run))
                .toList();
    }

    private Run<F> comparedWith(Run<F> oneReplica) {
        F base = oneReplica.figures;
        return figures == null || base == null || base.speed() == 0
                ? this
                : new Run<>(
                        name, provisioner, replicas, figures, JobFigures.rounded(figures.speed() / base.speed()), null);
    }
}
