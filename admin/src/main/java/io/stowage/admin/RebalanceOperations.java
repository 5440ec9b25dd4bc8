package io.stowage.admin;

import io.stowage.crds.BlockVolume;
import io.stowage.operator.rebalance.PlannedMove;
import io.stowage.operator.rebalance.Rebalancer;
import io.stowage.operator.work.SteadyClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/** Evens out the pools. The moves are asked for from here, so no further one starts once the caller has gone. */
public final class RebalanceOperations {
    /** The moves that were made or failed, and the pools that are full all the same. */
    public record Result(List<Rebalancer.Outcome> outcomes, List<String> fullPools) {
        public List<PlannedMove> made() {
            return outcomes.stream()
                    .filter(outcome -> !outcome.failed())
                    .map(Rebalancer.Outcome::move)
                    .toList();
        }

        /** A line for each move that failed. Empty if none did. */
        public String failures() {
            return outcomes.stream()
                    .filter(Rebalancer.Outcome::failed)
                    .map(outcome -> "volume " + outcome.move().volume() + " was not moved to pool "
                            + outcome.move().to() + ": " + outcome.failure())
                    .collect(Collectors.joining("\n"));
        }
    }

    private final Cluster cluster;
    private final Waiter waiter;

    public RebalanceOperations(Cluster cluster, Waiter waiter) {
        this.cluster = cluster;
        this.waiter = waiter;
    }

    /** Changes nothing. */
    public Rebalancer.Forecast forecast() {
        try (Rebalancer rebalancer = follow()) {
            return rebalancer.forecast();
        }
    }

    /** Returns when no move is under way, and no further one would help. */
    public Result rebalance() {
        cluster.requireControlPlane();
        List<Rebalancer.Outcome> outcomes = new ArrayList<>();
        try (Rebalancer rebalancer = follow()) {
            waiter.until("the pools to be even", () -> {
                Rebalancer.Round round = rebalancer.step();
                outcomes.addAll(round.ended());
                return round.done() ? Optional.empty() : Optional.of(outcomes.size() + " done; " + describe(round));
            });
            return new Result(outcomes, rebalancer.fullPools());
        }
    }

    private Rebalancer follow() {
        return new Rebalancer(cluster.store(), SteadyClock.SYSTEM, UUID::randomUUID, () -> {});
    }

    private String describe(Rebalancer.Round round) {
        if (!round.repairing().isEmpty()) {
            BlockVolume volume = round.repairing().getFirst();
            return "repairs come first; volume " + volume.name() + ": "
                    + RebuildProgress.progress(cluster.store(), volume);
        }
        // Show a volume that is being rebuilt: another may only be waiting, and would show no progress.
        return round.moving().stream()
                .filter(RebuildProgress::isRebuilding)
                .findFirst()
                .or(() -> round.moving().stream().findFirst())
                .map(volume -> round.moving().size() + " moving; volume " + volume.name() + ": "
                        + RebuildProgress.ofMove(cluster.store(), volume))
                .orElse("the pools have not reported their usage yet");
    }
}
