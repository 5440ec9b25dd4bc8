package io.stowage.simulator.scenarios;

import static io.stowage.simulator.oracle.Stamps.SECTORS_PER_BLOCK;
import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;
import static java.util.Objects.requireNonNull;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.ReplicaModel;
import io.stowage.simulator.oracle.SectorRange;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.workload.Admin;
import io.stowage.simulator.workload.Client;
import io.stowage.simulator.workload.Consumers;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.SeededRandom;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The worst that parity promises to bear: the power fails on every node while rows are torn, and m nodes never return. */
final class ParityScripts {
    private static final long WAIT_NANOS_MAX = 300 * SECOND;

    private final CheckedCluster cluster;
    private final World world;
    private final SeededRandom random;
    private final Admin admin;
    private final Consumers consumers;
    private final VolumeModel volume;

    ParityScripts(CheckedCluster cluster, Admin admin, Consumers consumers, VolumeModel volume) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.random = world.random;
        this.admin = admin;
        this.consumers = consumers;
        this.volume = volume;
    }

    static ParityScripts of(Scenario scenario) {
        return new ParityScripts(scenario.cluster, scenario.admin, scenario.consumers, scenario.volume);
    }

    /** Mostly the small ones, which take the fewest steps. */
    static ParityScheme anyScheme(SeededRandom random) {
        return new ParityScheme(random.oneOf(2, 2, 2, 3, 3, 4, 4, random.between(5, 8)), random.oneOf(1, 2, 2));
    }

    static Scenario scenario(World world) {
        ParityScheme scheme = anyScheme(world.random);
        return new Scenario(
                world,
                scheme.shards(),
                BlockVolumeSpec.of(VolumeModel.SIZE_BYTES_MAX, 1)
                        .withParityScheme(scheme)
                        .withFoldAfter("1s"));
    }

    /** Some blocks of cold rows are overwritten, and flushed or not. The power fails at a random step of their fold. */
    void loseNodesInAFold() {
        SectorRange rows = writeColdRows();
        overwriteSome(rows);
        if (random.chance(0.7)) {
            flush();
        }
        // The fold starts in a second or two, so a write now is still unflushed then.
        world.scheduler.after(random.between(0, 2000) * MILLISECOND, () -> overwriteSome(rows));
        cutPowerAfter(ProtocolEvent.COMPARING);
    }

    void loseNodesInAnUnmap() {
        SectorRange rows = writeColdRows();
        overwriteSome(rows);
        flush();
        client().session().unmap(rows.first(), rows.count());
        cutPowerAfter(ProtocolEvent.UNMAPPING);
    }

    /** Hot borrows up to its ceiling. Then the shard is dropped, and the writes go on. */
    void keepAShardFull() {
        admin.change(volume, spec -> spec.withHotBudget("64Ki"));
        await("it serves", () -> client().burst(0));
        List<Machine> hot =
                volume.inSync().stream().map(replica -> replica.machine).toList();
        ReplicaModel shard = volume.shards().stream()
                .filter(each -> !hot.contains(each.machine))
                .findFirst()
                .orElseThrow();
        shard.machine.filler.set(true);
        cluster.runFor(15 * SECOND);
        int sectors = 16 * SECTORS_PER_BLOCK;
        for (int first = 0; first + sectors <= volume.sectorsMax(); first += sectors) {
            client().session().write(first, sectors, false, false);
            await("the write is answered", client()::idle);
        }
        await("the full shard is dropped", () -> !volume.shards().contains(shard));
        shard.machine.filler.set(false);
    }

    private Client client() {
        return consumers.client(volume);
    }

    private SectorRange writeColdRows() {
        int rowSectors = volume.dataShards() * SECTORS_PER_BLOCK;
        SectorRange rows = new SectorRange(random.between(0, 20) * rowSectors, random.between(1, 6) * rowSectors);
        volume.hotRanges.add(rows);
        await("it serves", () -> client().burst(0));
        client().session().write(rows.first(), rows.count(), false, false);
        flush();
        cluster.runFor(5 * SECOND);
        return rows;
    }

    private void overwriteSome(SectorRange rows) {
        for (int count = random.between(1, 4); count > 0 && client().burst(0); count--) {
            client().session()
                    .write(
                            rows.first() + random.between(0, rows.count() / SECTORS_PER_BLOCK - 1) * SECTORS_PER_BLOCK,
                            SECTORS_PER_BLOCK,
                            false,
                            false);
        }
    }

    private void flush() {
        await("the writes are answered", client()::idle);
        client().session().flush();
        await("the flush is answered", client()::idle);
    }

    private void await(String what, BooleanSupplier condition) {
        if (!cluster.runUntil(WAIT_NANOS_MAX, condition)) {
            throw Invariant.CONVERGES.violated("it is not so that %s", what);
        }
    }

    /** Once that event has begun the work, after a random number of its requests to the stores. */
    private void cutPowerAfter(ProtocolEvent first) {
        boolean[] begun = {false};
        int[] requestsLeft = {random.between(1, 5 * volume.members().size())};
        world.listen((event, _) -> {
            begun[0] |= event == first;
            requestsLeft[0] -= begun[0] && event.routine() ? 1 : 0;
        });
        cluster.runUntil(10 * SECOND, () -> requestsLeft[0] <= 0);
        cluster.runFor(random.logUniform(10 * MICROSECOND, 10 * MILLISECOND));
        int parityShards = requireNonNull(volume.record().parity()).parityShards();
        boolean healthy = volume.members().size() == volume.dataShards() + 2 * parityShards + 1;
        List<Machine> victims = new ArrayList<>(volume.shards().stream()
                .map(shard -> shard.machine.host())
                .distinct()
                .toList());
        cluster.machines.forEach(machine -> machine.cutPower(SECOND));
        for (int lost = 0; healthy && lost < parityShards; lost++) {
            victims.remove(random.between(0, victims.size() - 1))
                    .withSecondDisk()
                    .forEach(disk -> disk.replaceDisk(random.oneOf(1, 20) * SECOND));
            world.cover(Coverage.NODES_LOST_IN_A_FOLD);
        }
        if (volume.lostAllReplicas()) {
            throw Invariant.CONVERGES.violated("%s did not survive %d lost nodes", volume.name, parityShards);
        }
        admin.attach(volume, random.pick(cluster.machines));
        // Its first reads come before the sweep and the rebuilds.
        cluster.await(WAIT_NANOS_MAX, () -> {
            Client client = consumers.findClient(volume);
            return client != null && client.running() && client.readBack() ? "" : volume.name + " does not serve";
        });
    }
}
