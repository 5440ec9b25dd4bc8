package io.stowage.ui.action;

import io.stowage.admin.ClaimNames;
import io.stowage.admin.Cluster;
import io.stowage.admin.PoolOperations;
import io.stowage.admin.RebalanceOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.admin.text.Consequences;
import io.stowage.admin.text.Outcomes;
import io.stowage.crds.Sizes;
import io.stowage.operator.rebalance.PlannedMove;
import java.util.List;
import java.util.stream.Collectors;

/** The actions on pools. */
record PoolActions(Cluster cluster) {
    private static final int MOVES_SHOWN_MAX = 10;

    Plan cordon(Form form) {
        String name = form.required("pool");
        boolean cancel = form.flag("cancel");
        return Plan.of((cancel ? "Uncordon pool " : "Cordon pool ") + name, waiter -> {
            new PoolOperations(cluster, waiter).change(name, spec -> spec.withCordoned(!cancel));
            return Outcomes.poolCordoned(name, cancel);
        });
    }

    Plan drain(Form form) {
        String name = form.required("pool");
        boolean cancel = form.flag("cancel");
        return Plan.of((cancel ? "End the drain of pool " : "Drain pool ") + name, waiter -> {
            PoolOperations pools = new PoolOperations(cluster, waiter);
            pools.change(name, spec -> spec.withDrain(!cancel));
            if (!cancel) {
                pools.awaitVacated(name);
            }
            return Outcomes.poolDrained(name, cancel);
        });
    }

    Plan grow(Form form) {
        String name = form.required("pool");
        long sizeBytes = form.size("size");
        return Plan.of("Grow pool " + name, waiter -> {
            PoolOperations pools = new PoolOperations(cluster, waiter);
            pools.grow(name, sizeBytes);
            pools.awaitGrown(name, sizeBytes);
            return Outcomes.poolGrown(pools.get(name));
        });
    }

    Plan delete(Form form) {
        String name = form.required("pool");
        PoolOperations checks = new PoolOperations(cluster, Waiter.quiet());
        checks.checkDelete(name);
        return Plan.of("Delete pool " + name, waiter -> {
                    new PoolOperations(cluster, waiter).delete(name);
                    return Outcomes.poolDeleted(name);
                })
                .losing(Consequences.ofDeletingPool(name), name, checks.get(name));
    }

    Plan rebalance() {
        List<PlannedMove> moves =
                new RebalanceOperations(cluster, Waiter.quiet()).forecast().moves();
        ClaimNames claims = ClaimNames.in(cluster);
        String shown = moves.stream()
                .limit(MOVES_SHOWN_MAX)
                .map(move -> "\n" + claims.title(move.volume()) + ": " + Sizes.approximate(move.bytes()) + " from "
                        + move.from() + " to " + move.to())
                .collect(Collectors.joining());
        return Plan.of("Rebalance the pools", this::rebalance)
                .saying("Now " + Outcomes.replicasMoved(moves.size(), true) + "." + shown
                        + (moves.size() > MOVES_SHOWN_MAX
                                ? "\nand " + (moves.size() - MOVES_SHOWN_MAX) + " more"
                                : ""));
    }

    private String rebalance(Waiter waiter) {
        RebalanceOperations.Result result = new RebalanceOperations(cluster, waiter).rebalance();
        String moved = Outcomes.replicasMoved(result.made().size(), false);
        if (!result.failures().isEmpty()) {
            throw new UserError(moved + "\n" + result.failures());
        }
        return result.fullPools().isEmpty() ? moved : moved + "; " + Outcomes.poolsStayFull(result.fullPools());
    }
}
