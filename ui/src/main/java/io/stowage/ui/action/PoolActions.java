package io.stowage.ui.action;

import io.stowage.admin.Cluster;
import io.stowage.admin.PoolOperations;
import io.stowage.admin.RebalanceOperations;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.crds.Sizes;
import io.stowage.operator.rebalance.PlannedMove;
import io.stowage.operator.rebalance.Rebalancer;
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
            return "pool " + name + (cancel ? " is no longer cordoned" : " cordoned");
        });
    }

    Plan drain(Form form) {
        String name = form.required("pool");
        boolean cancel = form.flag("cancel");
        return Plan.of((cancel ? "End the drain of pool " : "Drain pool ") + name, waiter -> {
            PoolOperations pools = new PoolOperations(cluster, waiter);
            pools.change(name, spec -> spec.withDrain(!cancel));
            if (cancel) {
                return "pool " + name + " takes replicas again";
            }
            pools.awaitVacated(name);
            return "pool " + name + " drained";
        });
    }

    Plan grow(Form form) {
        String name = form.required("pool");
        long sizeBytes = form.size("size");
        return Plan.of("Grow pool " + name, waiter -> {
            PoolOperations pools = new PoolOperations(cluster, waiter);
            pools.grow(name, sizeBytes);
            pools.awaitGrown(name, sizeBytes);
            return "pool " + name + " has a capacity of "
                    + Sizes.approximate(pools.get(name).status().capacityBytes());
        });
    }

    Plan delete(Form form) {
        String name = form.required("pool");
        new PoolOperations(cluster, Waiter.quiet()).checkDelete(name);
        return Plan.of("Delete pool " + name, waiter -> {
                    new PoolOperations(cluster, waiter).delete(name);
                    return "pool " + name + " deleted";
                })
                .losing("This deletes the resource of pool " + name + ". Its disk stays as it is.", name);
    }

    Plan rebalance() {
        List<PlannedMove> moves =
                new RebalanceOperations(cluster, Waiter.quiet()).forecast().moves();
        String shown = moves.stream()
                .limit(MOVES_SHOWN_MAX)
                .map(move -> "\n" + move.volume() + " (" + Sizes.approximate(move.bytes()) + ") from " + move.from()
                        + " to " + move.to())
                .collect(Collectors.joining());
        return Plan.of("Rebalance the pools", this::rebalance)
                .saying("Now " + replicas(moves.size()) + " would move." + shown
                        + (moves.size() > MOVES_SHOWN_MAX
                                ? "\nand " + (moves.size() - MOVES_SHOWN_MAX) + " more"
                                : ""));
    }

    private String rebalance(Waiter waiter) {
        RebalanceOperations.Result result = new RebalanceOperations(cluster, waiter).rebalance();
        List<String> failures = result.outcomes().stream()
                .filter(Rebalancer.Outcome::failed)
                .map(outcome -> "volume " + outcome.move().volume() + " was not moved to pool "
                        + outcome.move().to() + ": " + outcome.failure())
                .toList();
        String moved = replicas(result.outcomes().size() - failures.size()) + " moved";
        if (!failures.isEmpty()) {
            throw new UserError(moved + "\n" + String.join("\n", failures));
        }
        return result.fullPools().isEmpty()
                ? moved
                : moved + "; these pools stay nearly full, as no other can take their replicas: "
                        + String.join(", ", result.fullPools());
    }

    private static String replicas(int count) {
        return count == 0 ? "no replica" : count == 1 ? "1 replica" : count + " replicas";
    }
}
