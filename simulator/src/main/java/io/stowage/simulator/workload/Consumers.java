package io.stowage.simulator.workload;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static java.util.Objects.requireNonNull;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolume;
import io.stowage.simulator.oracle.CheckedCluster;
import io.stowage.simulator.oracle.Pod;
import io.stowage.simulator.oracle.VolumeModel;
import io.stowage.simulator.world.Machine;
import io.stowage.simulator.world.ProtocolEvent;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps a pod on each volume, as Kubernetes would, and has the pods work. Deposed ones work on while they can. */
public final class Consumers implements ProtocolEvent.Listener {
    private static final long LOOK_NANOS = 200 * MILLISECOND;
    private static final int CLIENTS_MAX = 3;

    private final CheckedCluster cluster;
    private final World world;
    private final Admin admin;
    private final List<Tenant> tenants = new ArrayList<>();
    private final double eagerness;
    private boolean working = true;
    private long pausedUntilNanos;

    public Consumers(CheckedCluster cluster, Admin admin) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.admin = admin;
        this.eagerness = world.random.oneOf(0, 5, 30) / 100.0;
        world.listen(this);
    }

    public void serve(VolumeModel volume) {
        Tenant tenant = new Tenant(volume);
        tenants.add(tenant);
        tenant.look();
        tenant.work();
    }

    /** The client of the volume's last pod. Null before the first. */
    @Nullable
    public Client findClient(VolumeModel volume) {
        return tenants.stream()
                .filter(tenant -> tenant.volume.equals(volume) && !tenant.clients.isEmpty())
                .findFirst()
                .map(tenant -> tenant.clients.getLast())
                .orElse(null);
    }

    public Client client(VolumeModel volume) {
        return requireNonNull(findClient(volume), () -> volume.name + " has had no pod");
    }

    /** A pause that is long enough for the pools to clear their coarse marks. */
    public void pause(long nanos) {
        pausedUntilNanos = world.now() + nanos;
    }

    /** Pods still start, but make no more requests of their own accord. */
    public void rest() {
        working = false;
    }

    /** Requests in the middle of the protocol's steps find the races. */
    @Override
    public void on(ProtocolEvent event, String node) {
        if (working && !event.routine() && !tenants.isEmpty() && world.random.chance(eagerness)) {
            Tenant tenant = world.random.pick(tenants);
            world.scheduler.after(world.random.scale(MICROSECOND, 10 * MILLISECOND), () -> tenant.burst(2));
        }
    }

    private final class Tenant {
        private final VolumeModel volume;
        private final Workload workload;
        private final List<Client> clients = new ArrayList<>();

        Tenant(VolumeModel volume) {
            this.volume = volume;
            this.workload = new Workload(world.random, volume.sectorsMax(), volume.zones);
        }

        void look() {
            if (volume.deleted()) {
                return;
            }
            world.scheduler.after(LOOK_NANOS, this::look);
            BlockVolume resource = cluster.findResource(volume);
            if (resource == null || !volume.placed() || volume.recordLost()) {
                return;
            }
            Attachment attachment = resource.requestedAttachment().orElse(null);
            if (attachment == null) {
                return;
            }
            Machine machine = cluster.machine(attachment.node());
            Pod pod = new Pod(machine, attachment.id(), machine.bootId());
            if (attachment.failed()) {
                if (world.random.chance(0.2)) {
                    admin.attach(volume, machine);
                }
            } else if (!pod.equals(volume.pod()) && machine.running() && resource.servingOn(machine.name)) {
                start(machine, pod);
            }
        }

        private void start(Machine machine, Pod pod) {
            world.log("%s: a pod starts on %s", volume.name, machine);
            volume.podStarted(pod);
            clients.add(new Client(world, volume, workload, pod));
            if (clients.size() > CLIENTS_MAX) {
                clients.removeFirst();
            }
            if (working) {
                burst(workload.burst());
            }
        }

        void work() {
            if (working && !volume.deleted()) {
                burst(workload.burst());
                world.scheduler.after(workload.restNanos(), this::work);
            }
        }

        void burst(int requests) {
            if (world.now() >= pausedUntilNanos) {
                clients.forEach(client -> client.burst(requests));
            }
        }
    }
}
