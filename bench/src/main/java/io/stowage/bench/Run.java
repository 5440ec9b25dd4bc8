package io.stowage.bench;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The workload on one kind of volume. It has figures or a failure, never both, so that a spoilt run cannot pass as a
 * result.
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

    public static final String STOWAGE = "csi.stowage.io";

    public interface Measured {
        /** In any unit, since only ratios are shown. */
        double speed();
    }

    public static String nameFor(int replicas) {
        return replicas + (replicas == 1 ? " replica" : " replicas");
    }

    public static <F extends Measured> Run<F> planned(
            String name, @Nullable String provisioner, @Nullable Integer replicas) {
        return new Run<>(name, provisioner, replicas, null, null, "not run");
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

    public Run<F> measured(F figures) {
        return new Run<>(name, provisioner, replicas, figures, null, null);
    }

    public Run<F> failed(String why) {
        return new Run<>(name, provisioner, replicas, null, null, why);
    }

    private Run<F> comparedWith(Run<F> oneReplica) {
        F base = oneReplica.figures;
        return figures == null || base == null || base.speed() == 0
                ? this
                : new Run<>(
                        name, provisioner, replicas, figures, JobFigures.rounded(figures.speed() / base.speed()), null);
    }
}
