package io.stowage.simulator;

import io.stowage.block.Exports;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.node.ChapSecrets;
import io.stowage.node.Node;
import io.stowage.node.NodePorts;
import io.stowage.node.ShardPorts;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One life of a node's agent: the production {@link Node}, with simulated ports. */
final class Agent implements Exports {
    private static final ChapSecrets SECRETS = new ChapSecrets(new byte[32]);

    final Program program;
    final Node node;
    final AgentMemory memory;
    private final Cluster cluster;
    private final Machine machine;
    private final GatewayLine gateway;
    private final Map<String, Lun> luns = new LinkedHashMap<>();
    private final List<Lun> everyLun = new ArrayList<>();
    private final List<Runnable> stopWaiters = new ArrayList<>();
    private WatchedPool pool;

    Agent(Cluster cluster, Machine machine) {
        this.cluster = cluster;
        this.machine = machine;
        program = new Program(cluster.world, machine.name);
        gateway = new GatewayLine(cluster, program);
        // The other three budgets belong to gRPC's streams, which are not simulated.
        memory = new AgentMemory(
                new Budget(machine.commandBytes),
                new Budget(machine.repairBytes),
                new Budget(1),
                new Budget(1),
                new Budget(1));
        node = new Node(
                new NodePorts(machine.name, machine.bootId(), this, gateway, SECRETS, cluster.world.dice::uuid),
                new ShardPorts(program, this::openPool, (_, address, replies) -> connect(address, replies), memory));
        program.execute(() -> gateway.watch(node));
    }

    /** Null unless the pool is open. */
    WatchedPool pool() {
        return pool == null || pool.closed() ? null : pool;
    }

    /** Null unless that attachment is exported. */
    Lun lun(String volumeName, String attachmentId) {
        Lun lun = luns.get(volumeName);
        return lun != null && lun.open() && lun.target.attachmentId().equals(attachmentId) ? lun : null;
    }

    int unansweredRequests() {
        return everyLun.stream().mapToInt(lun -> lun.unanswered).sum();
    }

    /** For an agent that has stopped. */
    void checkMemoryIsFree() {
        memory.forEach((use, budget) -> {
            if (budget.usedBytes() != 0 || budget.waitingRequests() != 0) {
                throw Invariant.MEMORY_STAYS_IN_BUDGET.violated(
                        "%s still holds %d bytes for %s", machine, budget.usedBytes(), use);
            }
        });
    }

    /** Holds the data of the writes that are not answered, counted apart, against what was charged for them. */
    void checkMemory() {
        long held = everyLun.stream().mapToLong(lun -> lun.writeBytes).sum();
        Budget budget = memory.commands();
        if (held > budget.usedBytes() || budget.usedBytes() > budget.limitBytes()) {
            throw Invariant.MEMORY_STAYS_IN_BUDGET.violated(
                    "%s holds %d bytes, and has charged %d of %d",
                    machine, held, budget.usedBytes(), budget.limitBytes());
        }
    }

    boolean stopping() {
        return !stopWaiters.isEmpty();
    }

    /** Ends the consumers' sessions for good. */
    void closeLuns() {
        luns.values().forEach(Lun::close);
    }

    /** May be repeated. */
    void stop(Runnable stopped) {
        program.execute(() -> {
            stopWaiters.add(stopped);
            if (stopWaiters.size() == 1) {
                closeLuns();
                node.close(() -> {
                    gateway.close();
                    stopWaiters.forEach(Runnable::run);
                });
            }
        });
    }

    private void openPool(PoolOpener.Request request, Consumer<Pool> opened, Consumer<String> refused) {
        cluster.world.reached(Moment.POOL_OPENING, machine.name);
        Consumer<Pool> audit = real -> {
            if (machine.cloned) {
                opened.accept(real);
                return;
            }
            WatchedPool watched = new WatchedPool(cluster.world, real, machine, cluster.model);
            watched.audit(() -> {
                pool = watched;
                opened.accept(watched);
                machine.ballast.poolOpened();
            });
        };
        machine.storage.opener(program).open(request, audit, reason -> {
            if (!machine.diskFailed()) {
                throw Invariant.STORE_KEEPS_FLUSHED_WRITES.violated("%s: %s", machine, reason);
            }
            refused.accept(reason);
        });
    }

    private Port<Request> connect(String address, Port<Reply> replies) {
        Agent peer = address.isEmpty() ? null : cluster.machine(address).agent;
        return peer == null
                ? ReplicationStream.refused(program, cluster.network.latency(), replies)
                : ReplicationStream.open(
                        cluster.world, cluster.network.connect(program, peer.program), replies, peer.node);
    }

    @Override
    public void add(Export export) {
        remove(export.volumeName());
        Lun lun = new Lun(this, export.device(), node.exportedTarget(export.volumeName()));
        luns.put(export.volumeName(), lun);
        everyLun.add(lun);
    }

    @Override
    public void remove(String volumeName) {
        Lun lun = luns.remove(volumeName);
        if (lun != null) {
            lun.close();
        }
    }

    @Override
    public void markComplete() {
        // Consumers try again whatever a login is told.
    }
}
