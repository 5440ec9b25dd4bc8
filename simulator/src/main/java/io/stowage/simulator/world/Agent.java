package io.stowage.simulator.world;

import static java.util.Objects.requireNonNull;

import io.stowage.block.ExportRoutes;
import io.stowage.memory.AgentMemory;
import io.stowage.memory.Budget;
import io.stowage.memory.VolumeMemory;
import io.stowage.node.ChapSecrets;
import io.stowage.node.Node;
import io.stowage.node.NodePorts;
import io.stowage.node.SlicePorts;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.scsi.Exports;
import io.stowage.scsi.Exports.Export;
import io.stowage.sharing.Forwarder;
import io.stowage.simulator.initiator.ScsiInitiator;
import io.stowage.store.JournalOnDisk;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.CacheSlots;
import io.stowage.volume.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a node's agent, from start to death: the production {@link Node}, with simulated ports. */
public final class Agent implements ExportRoutes {
    private static final ChapSecrets SECRETS = new ChapSecrets(new byte[32]);

    private static final int LOOPS_MAX = 3;

    /** Its control loop. */
    public final SimProcess process;

    public final Node node;
    public final AgentMemory memory;
    public final NodePlugin plugin;
    private final Environment environment;
    private final Machine machine;
    private final SimGatewayClient gateway;
    private final List<SimProcess> loops = new ArrayList<>();
    private final List<Map<String, Lun>> lunsByLoop = new ArrayList<>();
    private final Map<String, Integer> routes = new HashMap<>();
    private final Map<Machine, SimProcess> poolLoops = new HashMap<>();
    private final List<Lun> everyLun = new ArrayList<>();
    private final List<Runnable> stopWaiters = new ArrayList<>();
    private final Map<Machine, OpenPool> pools = new LinkedHashMap<>();

    Agent(Environment environment, Machine machine) {
        this.environment = environment;
        this.machine = machine;
        SeededRandom random = environment.world().random;
        process = new SimProcess(
                environment.world(), machine.name, environment.network().threadNanosMax());
        gateway = new SimGatewayClient(environment, process);
        plugin = new NodePlugin(environment.world(), process);
        // The other three budgets belong to gRPC's streams, which are not simulated.
        memory = new AgentMemory(
                new Budget(machine.commandBytes()),
                new Budget(machine.repairBytes()),
                new Budget(1),
                new Budget(1),
                new Budget(1));
        CacheSlots caches = machine.storage.newCaches();
        List<SlicePorts> slices = new ArrayList<>();
        for (int count = random.between(1, LOOPS_MAX); count > 0; count--) {
            slices.add(newSlice(caches, random));
        }
        node = new Node(
                new NodePorts(
                        machine.name, machine.bootId(), process, this, gateway, plugin, SECRETS, random::uuid, memory),
                slices);
        process.execute(() -> gateway.watch(node));
    }

    /** A loop that claims to be busy now and then gets targets and connections away from their pools. */
    private SlicePorts newSlice(CacheSlots caches, SeededRandom random) {
        SimProcess loop = process.newLoop();
        CacheMemory cache = new CacheMemory(caches, loop);
        Exports exports = new LoopExports(loops.size());
        loops.add(loop);
        lunsByLoop.add(new LinkedHashMap<>());
        return new SlicePorts(
                loop,
                (request, opened, refused) -> openPool(loop, cache, request, opened, refused),
                (_, address, replies) -> connect(loop, address, replies),
                exports,
                () -> random.chance(0.5) ? 1 : 0);
    }

    /** The loop that has that disk's pool, or had it last. */
    SimProcess loopOf(Machine disk) {
        return poolLoops.getOrDefault(disk, process);
    }

    /** Null unless the pool is open. */
    @Nullable
    OpenPool pool(Machine disk) {
        OpenPool pool = pools.get(disk);
        return pool == null || pool.closed() ? null : pool;
    }

    /** Null unless that attachment is exported. */
    @Nullable
    public Lun lun(String volumeName, String attachmentId) {
        Integer loop = routes.get(volumeName);
        Lun lun = loop == null ? null : lunsByLoop.get(loop).get(volumeName);
        return lun != null && lun.open() && lun.attachmentId.equals(attachmentId) ? lun : null;
    }

    public int unansweredRequests() {
        return everyLun.stream().mapToInt(Lun::unanswered).sum();
    }

    /** Checks that an agent which has stopped has given back all its memory. */
    public void checkMemoryIsFree() {
        memory.forEach((use, budget) -> {
            if (budget.usedBytes() != 0 || budget.waitingRequests() != 0) {
                throw Invariant.MEMORY_STAYS_IN_BUDGET.violated(
                        "%s still holds %d bytes for %s", machine, budget.usedBytes(), use);
            }
        });
    }

    /** Checks that the data of the unanswered writes was charged to the budget, and fits in it. */
    void checkMemory() {
        long held = everyLun.stream().mapToLong(Lun::writeBytes).sum();
        Budget budget = memory.commands();
        if (held > budget.usedBytes() || budget.usedBytes() > budget.limitBytes()) {
            throw Invariant.MEMORY_STAYS_IN_BUDGET.violated(
                    "%s holds %d bytes, and has charged %d of %d",
                    machine, held, budget.usedBytes(), budget.limitBytes());
        }
    }

    public boolean stopping() {
        return !stopWaiters.isEmpty();
    }

    /** Ends the consumers' sessions for good. */
    public void closeLuns() {
        everyLun.forEach(Lun::close);
    }

    /** Stops in order. Each caller is told when the agent has stopped. */
    public void stop(Runnable stopped) {
        process.execute(() -> {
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

    private void openPool(
            SimProcess loop,
            CacheMemory cache,
            PoolOpener.Request request,
            Consumer<Pool> opened,
            Consumer<String> refused) {
        environment.world().reached(ProtocolEvent.POOL_OPENING, machine.name);
        Machine disk = machine.withSecondDisk().stream()
                .filter(each -> each.diskPath.equals(request.path()))
                .findFirst()
                .orElseThrow();
        poolLoops.put(disk, loop);
        JournalOnDisk.undoRotUnderDigests(disk.disk());
        Consumer<Pool> observe = real -> {
            if (disk.cloned()) {
                opened.accept(real);
                return;
            }
            environment.observer().poolOpened(disk, real, observed -> {
                pools.put(disk, observed);
                opened.accept(observed);
                disk.poolOpened();
            });
        };
        // The host may have room again by the time that the refusal arrives.
        boolean mayRefuse = disk.mayRefusePool();
        disk.storage.opener(loop, cache).open(request, observe, reason -> {
            if (!mayRefuse && !disk.mayRefusePool()) {
                throw Invariant.STORE_KEEPS_FLUSHED_WRITES.violated("%s: %s", disk, reason);
            }
            refused.accept(reason);
        });
    }

    private Port<Request> connect(SimProcess loop, String address, Port<Reply> replies) {
        Network network = environment.network();
        Machine peer = address.isEmpty() ? null : environment.machineNamed().apply(address);
        if (peer == null || !peer.running()) {
            return ReplicationStream.refused(loop, network.latency(), replies);
        }
        Node.Seat seat = peer.agent().node.seatConnection();
        Function<Port<Reply>, Port<Request>> open = target -> ReplicationStream.open(
                environment.world(), network.connect(loop, peer.agent().loops.get(seat.loop())), target, seat);
        List<String> lacked = peer.lackedFeatures();
        return lacked.isEmpty() ? open.apply(replies) : new OlderAgentStream(lacked, replies, open);
    }

    private final class LoopExports implements Exports {
        private final int loop;

        LoopExports(int loop) {
            this.loop = loop;
        }

        @Override
        public void add(Export export) {
            remove(export.volumeName());
            Target target = requireNonNull(node.slice(loop).exportedTarget(export.volumeName()));
            VolumeMemory accounts = new VolumeMemory(memory.commands(), loops.get(loop));
            add(
                    export.volumeName(),
                    new Lun(Agent.this, loops.get(loop), accounts, export.device(), target.attachmentId(), target));
        }

        @Override
        public void add(SharedExport export) {
            remove(export.volumeName());
            Forwarder unit = (Forwarder) export.unit();
            SimProcess own = loops.get(loop);
            add(
                    export.volumeName(),
                    new Lun(
                            Agent.this,
                            own,
                            new VolumeMemory(export.memory(), own),
                            new ScsiInitiator(own, unit, "iqn.pod"),
                            unit.assignment().getSharer().getId(),
                            null));
        }

        private void add(String volumeName, Lun lun) {
            if (stopping()) {
                lun.close();
            }
            lunsByLoop.get(loop).put(volumeName, lun);
            everyLun.add(lun);
        }

        @Override
        public void remove(String volumeName) {
            Lun lun = lunsByLoop.get(loop).remove(volumeName);
            if (lun != null) {
                lun.close();
            }
        }
    }

    @Override
    public void route(String volumeName, int loop) {
        routes.put(volumeName, loop);
    }

    @Override
    public void unroute(String volumeName) {
        routes.remove(volumeName);
    }

    /** As the agent's status has it. This runs the world until the loops have answered. */
    public long rebuildCopiedBytes() {
        List<Long> answer = new ArrayList<>();
        process.execute(() -> node.status(status -> answer.add(status.getRebuildCopiedBytes())));
        while (answer.isEmpty()) {
            environment.world().scheduler.step(Long.MAX_VALUE);
        }
        return answer.getFirst();
    }

    @Override
    public void markComplete() {
        // Simulated consumers retry every failed login, so the reason for a refusal does not matter.
    }
}
