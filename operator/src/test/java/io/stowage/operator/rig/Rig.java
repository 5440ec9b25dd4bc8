package io.stowage.operator.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.crds.AttachmentRequest;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.StoragePool;
import io.stowage.crds.StoragePoolSpec;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.gateway.Gateway;
import io.stowage.operator.planner.PlannerDriver;
import io.stowage.operator.planner.Wakeups;
import io.stowage.operator.work.WorkQueue;
import io.stowage.protocol.v1.Setback;
import io.stowage.resources.Event;
import io.stowage.resources.Watchers;
import io.stowage.resources.local.MemoryStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The real planner and gateway on a store in memory, with scripted agents and a clock that moves only when told. Every
 * change of a volume is checked against the rules that hold for all records.
 */
public final class Rig {
    public static final long GIB = 1L << 30;
    private static final int ROUNDS_MAX = 5000;

    public final MemoryStore store;
    public final InstantSource clock;
    /** While set, targets begin rebuilds and scrubs but do not finish them. */
    public boolean holdWork;
    /** While set, targets serve but begin no rebuild. */
    public boolean sweeping;
    /** While set, snapshots are committed without an outcome, as through a gateway of 0.1.0. */
    public boolean losesOutcomes;
    /** While set, targets report a long reconcile. */
    public @Nullable Integer reconcilePercent;
    /** What the targets of volumes with parity report. */
    public long unfoldedBytes;

    /** What targets report, by replica id. */
    public final Map<String, Setback> setbacks = new TreeMap<>();

    final Map<String, ScriptedAgent> agents = new TreeMap<>();
    Gateway gateway;
    private final Random random = new Random(1);
    private final Queue<Runnable> news = new ArrayDeque<>();
    private final Map<String, VolumeRecord> records = new HashMap<>();
    private Instant now = Instant.parse("2030-01-01T00:00:00Z");
    private Duration plannerClockError = Duration.ZERO;
    private Duration gatewayClockError = Duration.ZERO;
    private WorkQueue plannerQueue;
    private WorkQueue gatewayQueue;
    private PlannerDriver planner;

    public Rig() {
        clock = () -> now;
        store = new MemoryStore(clock, this::newId, news::add);
        store.volumes().watch(Watchers.of(BlockVolume::name, this::check));
        start();
    }

    /** Nodes n1, n2 and so on, each with a pool of its name and 10 GiB. */
    public static Rig ofNodes(int count) {
        Rig rig = new Rig();
        IntStream.rangeClosed(1, count).forEach(n -> rig.addNode("n" + n, 10 * GIB));
        return rig;
    }

    UUID newId() {
        return new UUID(random.nextLong(), random.nextLong());
    }

    private void start() {
        plannerQueue = new WorkQueue(clock);
        gatewayQueue = new WorkQueue(clock);
        planner = PlannerDriver.start(
                store,
                () -> now.plus(plannerClockError),
                clock,
                this::newId,
                Wakeups.into(plannerQueue),
                PlannerDriver.REBUILDS_PER_NODE_DEFAULT);
        gateway = new Gateway(store, () -> now.plus(gatewayClockError), this::newId, gatewayQueue);
        agents.values().stream().filter(ScriptedAgent::up).forEach(ScriptedAgent::connect);
    }

    /** Sets how far their wall clocks are ahead of the true time. */
    public void setClocks(Duration planner, Duration gateway) {
        plannerClockError = planner;
        gatewayClockError = gateway;
    }

    /** Replaces planner and gateway with new ones, which know nothing. */
    public void restartControlPlane() {
        planner.close();
        gateway.close();
        start();
    }

    /** Puts the store back, as a restore of etcd does, and restarts the control plane. */
    public void restore(MemoryStore.Backup backup) {
        settle();
        records.clear();
        planner.close();
        gateway.close();
        store.restore(backup);
        start();
        settle();
    }

    /** Leaves only the pools, without their status, as after a new install. */
    public void loseResources() {
        List<StoragePool> pools = store.pools().list();
        restore(new MemoryStore.Backup(List.of()));
        pools.forEach(pool -> store.pools().create(StoragePool.of(pool.name(), pool.getSpec())));
        settle();
    }

    public void addNode(String node, long capacityBytes) {
        agents.put(node, new ScriptedAgent(this, node, capacityBytes));
        store.pools().create(StoragePool.of(node, StoragePoolSpec.device(node, "/dev/sdb")));
        revive(node);
    }

    /** Gives a node a further pool. */
    public void addPool(String node, String name, long capacityBytes) {
        store.pools().create(StoragePool.of(name, StoragePoolSpec.device(node, "/dev/" + name)));
        settle();
        agent(node).addPool(name, capacityBytes);
        settle();
    }

    public ScriptedAgent agent(String node) {
        return Objects.requireNonNull(agents.get(node), node);
    }

    /** Returns once the control plane has noticed. */
    public void kill(String node) {
        agent(node).disconnect();
        pass(Duration.ofSeconds(20));
    }

    public void revive(String node) {
        agent(node).connect();
        settle();
    }

    public BlockVolume create(String name, BlockVolumeSpec spec) {
        store.volumes().create(BlockVolume.of(name, spec));
        settle();
        return volume(name);
    }

    public BlockVolume create(String name, int replicas) {
        return create(name, BlockVolumeSpec.of(GIB, replicas));
    }

    public BlockVolume edit(String name, UnaryOperator<BlockVolumeSpec> change) {
        store.volumes().edit(name, volume -> volume.withSpec(change.apply(volume.getSpec())));
        settle();
        return volume(name);
    }

    public BlockVolume attach(String name, String node) {
        return edit(name, spec -> spec.withAttachment(AttachmentRequest.to(node)));
    }

    public BlockVolume detach(String name) {
        return edit(name, spec -> spec.withAttachment(null));
    }

    public void delete(String name) {
        store.volumes().delete(name);
        settle();
    }

    public BlockSnapshot takeSnapshot(String volume, String name) {
        store.snapshots().create(BlockSnapshot.of(name, volume));
        settle();
        return snapshot(name);
    }

    public void deleteSnapshot(String name) {
        store.snapshots().delete(name);
        settle();
    }

    public void editPool(String name, UnaryOperator<StoragePoolSpec> change) {
        store.pools().edit(name, pool -> pool.withSpec(change.apply(pool.getSpec())));
        settle();
    }

    public BlockVolume volume(String name) {
        return store.volumes().get(name).orElseThrow();
    }

    public BlockSnapshot snapshot(String name) {
        return store.snapshots().get(name).orElseThrow();
    }

    /** After the planner has written its counts, which it does at most once a second. */
    public StoragePool pool(String name) {
        pass(Duration.ofSeconds(2));
        return store.pools().get(name).orElseThrow();
    }

    public BlockVolumeStatus.Phase phase(String name) {
        return volume(name).status().phase();
    }

    public List<String> nodes(String name) {
        return volume(name).status().members().stream()
                .map(Member::node)
                .sorted()
                .toList();
    }

    public List<String> pools(String name) {
        return volume(name).status().replicas().stream()
                .map(ReplicaStatus::pool)
                .sorted()
                .toList();
    }

    public List<String> inSync(String name) {
        return volume(name).status().members().stream()
                .filter(Member::inSync)
                .map(Member::node)
                .sorted()
                .toList();
    }

    /** Sets the content of the in-sync replicas, as an acknowledged write does. */
    public void write(String name, String content) {
        BlockVolume volume = volume(name);
        assertThat(volume.status().attachment())
                .hasValueSatisfying(attachment ->
                        assertThat(volume.servingOn(attachment.node())).isTrue());
        inSyncReplicas(volume).forEach(replica -> replica.content = content);
    }

    /** What every in-sync replica holds. */
    public String read(String name) {
        List<String> contents = inSyncReplicas(volume(name)).stream()
                .map(replica -> replica.content)
                .distinct()
                .toList();
        assertThat(contents).hasSize(1);
        return contents.getFirst();
    }

    private List<ScriptedAgent.Replica> inSyncReplicas(BlockVolume volume) {
        return volume.status().members().stream()
                .filter(Member::inSync)
                .map(member -> agent(member.node()).replicas.get(member.replicaId()))
                .toList();
    }

    public int storedReplicas() {
        return agents.values().stream().mapToInt(agent -> agent.replicas.size()).sum();
    }

    public List<String> eventReasons() {
        return store.events().stream().map(Event::reason).toList();
    }

    public void releaseWork() {
        holdWork = false;
        settle();
    }

    /** Does a little of everything that is due, and says whether there was anything. */
    public boolean step() {
        boolean busy = !news.isEmpty();
        while (!news.isEmpty()) {
            news.remove().run();
        }
        // Several steps on one stale picture, as with several threads.
        for (int i = 0; i < 4; i++) {
            busy |= plannerQueue.runOne(planner::reconcile);
            busy |= gatewayQueue.runOne(gateway::handle);
        }
        for (ScriptedAgent agent : agents.values()) {
            busy |= agent.step();
        }
        return busy || !news.isEmpty();
    }

    public void settle() {
        for (int round = 0; step(); round++) {
            assertThat(round).as("rounds without coming to rest").isLessThan(ROUNDS_MAX);
        }
    }

    public void pass(Duration time) {
        Instant end = now.plus(time);
        settle();
        while (now.isBefore(end)) {
            now = Collections.min(List.of(
                    end,
                    plannerQueue.nextDue().orElse(end),
                    gatewayQueue.nextDue().orElse(end)));
            settle();
        }
    }

    private void check(String name, Optional<BlockVolume> volume) {
        VolumeRecord record = volume.map(present -> present.status().record()).orElse(null);
        VolumeRecord before = record == null ? records.remove(name) : records.put(name, record);
        if (record == null) {
            return;
        }
        assertThat(record.members()).extracting(Member::poolId, Member::mirrors).doesNotHaveDuplicates();
        assertThat(record.revert() != null
                        && record.attachment() != null
                        && record.attachment().exported())
                .as("a LUN during a revert")
                .isFalse();
        if (before != null && !before.equals(record)) {
            assertThat(record.epoch()).isGreaterThan(before.epoch());
            assertThat(before.parity()).isIn(null, record.parity());
            assertThat(record.sizeBytes()).isGreaterThanOrEqualTo(before.sizeBytes());
            assertThat(record.initialized()
                            || !before.initialized()
                            || volume.get().isMarkedForDeletion())
                    .as("a replica stays in sync")
                    .isTrue();
        }
    }
}
