package io.stowage.node;

import io.stowage.loop.Countdown;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.node.routing.AssignmentIndex;
import io.stowage.node.routing.LoopPlacement;
import io.stowage.node.routing.ReplicaDirectory;
import io.stowage.protocol.Features;
import io.stowage.protocol.Release;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.protocol.v1.Assignments;
import io.stowage.volume.RunningTarget;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A node's data plane, as the agent sees it. It passes assignments to the {@link Slice}s, which do all I/O, and gathers
 * their reports, metrics and readiness. While the control plane is unreachable, the last assignments stay in force.
 *
 * <p>It runs on the control loop, and so do the callbacks that its methods take.
 */
public final class Node {
    /** Where a connection from another node is served. Run {@code closed} on any loop, when it has ended. */
    public record Seat(int loop, Slice slice, Runnable closed) {}

    private final NodePorts ports;
    private final AssignmentIndex assignments = new AssignmentIndex();
    private final ReplicaDirectory directory = new ReplicaDirectory();
    private final LoopPlacement placement;
    private final Reporter reporter;
    private final Readiness readiness;
    private final List<Slice> slices = new ArrayList<>();

    /** The others are sent nothing, so their threads never start. */
    private final SortedSet<Integer> loopsInUse = new TreeSet<>();

    private final Set<String> nfsVolumeNames = new TreeSet<>();

    private long watchChanges;
    private boolean assigned;
    private boolean closing;

    public Node(NodePorts ports, List<SlicePorts> loops) {
        this.ports = ports;
        this.placement =
                new LoopPlacement(loops.stream().map(SlicePorts::busyShare).toList(), ports.routes());
        this.reporter = new Reporter(ports.name(), ports.control());
        this.readiness = new Readiness(ports.control());
        loops.forEach(loop -> slices.add(new Slice(ports, loop, directory, reportsOf(slices.size()))));
    }

    private Slice.Reports reportsOf(int loop) {
        return new Slice.Reports(
                new ReportTable<>(ports.control(), reporter.pools, name -> placement.hasPool(loop, name)),
                new ReportTable<>(ports.control(), reporter.replicas, _ -> true),
                new ReportTable<>(ports.control(), reporter.targets, id -> placement.hasTarget(loop, id)));
    }

    /**
     * Starts reporting to a new watch. Give the watch's first message to {@link #assign} before this. The first report
     * is complete, so it waits until the slices have applied that message.
     */
    public void watchBegan(ReportSink sink) {
        long change = ++watchChanges;
        afterEveryLoop(() -> {
            if (change == watchChanges && !closing) {
                reporter.watchBegan(sink);
            }
        });
    }

    public void watchEnded() {
        watchChanges++;
        reporter.watchEnded();
    }

    /** By these the NFS servers know this node. */
    public void reportAddresses(List<String> addresses) {
        reporter.addresses.put("", addresses, this);
    }

    public void assign(Assignments message) {
        if (closing) {
            return;
        }
        Assignments changes = assignments.apply(message);
        directory.follow(changes);
        if (changes.getComplete()) {
            nfsVolumeNames.clear();
        }
        changes.getRemovedNfsVolumeNamesList().forEach(nfsVolumeNames::remove);
        nfsVolumeNames.addAll(changes.getNfsVolumeNamesList());
        placement.split(changes).forEach((loop, part) -> {
            Slice slice = use(loop);
            slice.loop().execute(() -> slice.apply(part));
        });
        if (message.getComplete() && !assigned) {
            assigned = true;
            ports.routes().markComplete();
        }
    }

    private Slice use(int loop) {
        loopsInUse.add(loop);
        return slices.get(loop);
    }

    public Seat seatConnection() {
        LoopPlacement.Connection place = placement.placeConnection();
        return new Seat(place.loop(), use(place.loop()), () -> ports.control().execute(place.leave()));
    }

    /** Any loop may ask. */
    public ReplicaDirectory directory() {
        return directory;
    }

    /** Any loop may ask. */
    public Slice slice(int loop) {
        return slices.get(loop);
    }

    /** The slice with the LUN of that volume, if this node has it. */
    public Optional<Slice> sliceOfExport(String volumeName) {
        return placement.loopOfExport(volumeName).stream().mapToObj(slices::get).findFirst();
    }

    /** All targets, with or without a LUN, after the assignments so far. */
    public void targets(Consumer<List<RunningTarget>> then) {
        ask(
                Slice::targets,
                lists -> then.accept(lists.stream().flatMap(List::stream).toList()));
    }

    /** Whether the node has had a complete list of its assignments, and so knows which volumes it should have. */
    public boolean assigned() {
        return assigned;
    }

    /** Why a rolling upgrade must not restart the next node yet; empty when it may. */
    public void notReadyReason(Consumer<String> then) {
        if (closing) {
            then.accept("the agent is stopping");
        } else if (!assigned) {
            then.accept("the agent has not heard from the control plane");
        } else if (readiness.reached()) {
            afterEveryLoop(() -> then.accept(""));
        } else {
            ask(Slice::progress, progress -> then.accept(notReadyReason(progress)));
        }
    }

    private String notReadyReason(List<Slice.Progress> progress) {
        if (progress.stream().anyMatch(Slice.Progress::anyPoolOpening)) {
            return "a pool is opening";
        }
        Map<String, Readiness.Replica> replicas = new LinkedHashMap<>();
        placement
                .replicas()
                .forEach(each -> replicas.put(each.getReplicaId(), new Readiness.Replica(each, false, false, false)));
        List<String> opening = new ArrayList<>();
        for (Slice.Progress part : progress) {
            part.replicas().forEach(each -> replicas.replace(each.assignment().getReplicaId(), each));
            opening.addAll(part.openingVolumeNames());
        }
        return readiness.notReadyReason(List.copyOf(replicas.values()), opening);
    }

    public void readings(Consumer<Readings> then) {
        notReadyReason(reason -> ask(Slice::readings, parts -> {
            Readings readings = new Readings();
            readings.add(Metric.AGENT_READY, reason.isEmpty());
            readings.add(Metric.AGENT_GATEWAY_CONNECTED, reporter.watching());
            ports.memory().forEach((use, budget) -> {
                readings.add(Metric.AGENT_BUDGET_LIMIT_BYTES, (double) budget.limitBytes(), use);
                readings.add(Metric.AGENT_BUDGET_USED_BYTES, (double) budget.usedBytes(), use);
                readings.add(Metric.AGENT_BUDGET_WAITING, budget.waitingRequests(), use);
            });
            parts.forEach(readings::addAll);
            then.accept(readings);
        }));
    }

    public void status(Consumer<AgentStatus> then) {
        boolean wasAssigned = assigned;
        ask(
                Slice::status,
                parts -> then.accept(AgentStatus.newBuilder()
                        .setNode(ports.name())
                        .setReady(wasAssigned && !closing && parts.stream().allMatch(AgentStatus::getReady))
                        .setGatewayConnected(reporter.watching())
                        .addAllAttachedVolumeNames(parts.stream()
                                .flatMap(part -> part.getAttachedVolumeNamesList().stream())
                                .toList())
                        .setRebuildCopiedBytes(parts.stream()
                                .mapToLong(AgentStatus::getRebuildCopiedBytes)
                                .sum())
                        .addAllNfsVolumeNames(nfsVolumeNames)
                        .addAllFeatures(Features.OURS)
                        .setVersion(Release.VERSION)
                        .build()));
    }

    /** Continues once every loop in use has run what it was sent so far. */
    public void afterEveryLoop(Runnable then) {
        onEveryLoop((_, done) -> done.run(), then);
    }

    /**
     * Stops all targets and then the pools, which targets of any loop use until they have closed. End the initiators'
     * sessions first, or their requests will fail.
     */
    public void close(Runnable closed) {
        closing = true;
        watchEnded();
        onEveryLoop(Slice::closeTargets, () -> onEveryLoop(Slice::closePools, closed));
    }

    private <T> void ask(Function<Slice, T> question, Consumer<List<T>> then) {
        Queue<T> answers = new ConcurrentLinkedQueue<>();
        onEveryLoop(
                (slice, done) -> {
                    answers.add(question.apply(slice));
                    done.run();
                },
                () -> then.accept(List.copyOf(answers)));
    }

    private void onEveryLoop(BiConsumer<Slice, Runnable> step, Runnable then) {
        Countdown all = new Countdown(then);
        for (int loop : loopsInUse) {
            Slice slice = slices.get(loop);
            Runnable done = all.step();
            slice.loop().execute(() -> step.accept(slice, () -> ports.control().execute(done)));
        }
        all.start();
    }
}
