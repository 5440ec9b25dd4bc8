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

/**
 * Keeps a pod running on each volume, as Kubernetes would. A pod whose volume has moved keeps sending requests, to test
 * the fencing.
 */
public final class Consumers implements ProtocolEvent.Listener {
    private static final long POLL_NANOS = 200 * MILLISECOND;
    private static final int FORMER_CLIENTS_MAX = 2;

    private final CheckedCluster cluster;
    private final World world;
    private final Admin admin;
    private final List<VolumeUser> users = new ArrayList<>();
    private final double burstChanceAtEvents;
    private boolean working = true;
    private long pausedUntilNanos;

    public Consumers(CheckedCluster cluster, Admin admin) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.admin = admin;
        this.burstChanceAtEvents = world.random.oneOf(0, 5, 30) / 100.0;
        world.listen(this);
    }

    public void serve(VolumeModel volume) {
        VolumeUser user = new VolumeUser(volume);
        users.add(user);
        user.keepPodRunning();
        user.work();
    }

    /** The client of the volume's last pod that still has it, or else of its last. Null before the first. */
    @Nullable
    public Client findClient(VolumeModel volume) {
        return users.stream()
                .filter(user -> user.volume.equals(volume) && !user.clients.isEmpty())
                .findFirst()
                .map(user -> user.clients.reversed().stream()
                        .filter(Client::running)
                        .findFirst()
                        .orElse(user.clients.getLast()))
                .orElse(null);
    }

    /** The clients of the pods that still have the volume. */
    public List<Client> running(VolumeModel volume) {
        return users.stream()
                .filter(user -> user.volume.equals(volume))
                .flatMap(user -> user.clients.stream())
                .filter(Client::running)
                .toList();
    }

    public Client client(VolumeModel volume) {
        return requireNonNull(findClient(volume), () -> volume.name + " has had no pod");
    }

    /** No requests are sent for this long, which lets the pools clear their coarse marks. */
    public void pause(long nanos) {
        pausedUntilNanos = world.now() + nanos;
    }

    /** Pods still start, but send only the requests that a script asks for. */
    public void stopRequests() {
        working = false;
    }

    /** Sends requests in the middle of the protocol's steps, where they find races. */
    @Override
    public void on(ProtocolEvent event, String node) {
        if (working && !event.routine() && !users.isEmpty() && world.random.chance(burstChanceAtEvents)) {
            VolumeUser user = world.random.pick(users);
            world.scheduler.after(world.random.logUniform(MICROSECOND, 10 * MILLISECOND), () -> user.burst(2));
        }
    }

    private final class VolumeUser {
        private final VolumeModel volume;
        private final Workload workload;
        private final List<Client> clients = new ArrayList<>();
        private final Rivalry rivalry;

        VolumeUser(VolumeModel volume) {
            this.volume = volume;
            this.workload = new Workload(world.random, volume.sectorsMax(), volume.hotRanges);
            this.rivalry = new Rivalry(world, volume);
        }

        void keepPodRunning() {
            if (volume.deleted()) {
                return;
            }
            world.scheduler.after(POLL_NANOS, this::keepPodRunning);
            BlockVolume resource = cluster.findResource(volume);
            if (resource == null || !volume.placed() || volume.recordLost()) {
                return;
            }
            resource.getSpec()
                    .attachments()
                    .forEach(request -> keepPodRunning(resource, cluster.machine(request.node())));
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

        private void keepPodRunning(BlockVolume resource, Machine machine) {
            resource.requestedSharer(machine.name).ifPresent(sharer -> {
                Pod pod = new Pod(machine, sharer.id(), machine.bootId());
                if (sharer.failed()) {
                    if (world.random.chance(0.2)) {
                        admin.attach(volume, machine);
                    }
                } else if (clients.stream().noneMatch(client -> client.pod.equals(pod))
                        && machine.running()
                        && resource.servingOn(machine.name)) {
                    start(machine, pod);
                }
            });
        }

        private void start(Machine machine, Pod pod) {
            world.log("%s: a pod starts on %s", volume.name, machine);
            volume.podStarted(pod);
            clients.add(new Client(world, volume, workload, pod));
            List<Client> former =
                    clients.stream().filter(client -> !client.running()).toList();
            if (former.size() > FORMER_CLIENTS_MAX) {
                clients.remove(former.getFirst());
            }
            if (working) {
                burst(workload.burst());
            }
        }

        void work() {
            if (working && !volume.deleted()) {
                burst(workload.burst());
                world.scheduler.after(workload.pauseNanos(), this::work);
            }
        }

        void burst(int requests) {
            if (world.now() >= pausedUntilNanos) {
                if (volume.shared) {
                    rivalry.play(clients);
                }
                clients.forEach(client -> client.burst(requests));
            }
        }
    }
}
