package io.stowage.simulator.world;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import io.stowage.operator.gateway.Commits;
import io.stowage.operator.gateway.Gateway;
import io.stowage.operator.planner.PlannerDriver;
import io.stowage.operator.planner.Wakeups;
import io.stowage.operator.work.WorkQueue;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The production planner and gateway in one process, over the simulated API server. */
public final class ControlPlane {
    public static final String HOST = "control";

    public final ApiServer api;

    /** The faults that the next commits will meet, one each. */
    public final Queue<Fault> commitFaults = new ArrayDeque<>();

    private final Network network;
    private final World world;
    private final ClusterSettings settings;
    private final InstantSource wallClock;
    private Duration clockError = Duration.ZERO;
    private @Nullable Instance instance;

    ControlPlane(World world, ClusterSettings settings, Network network) {
        this.world = world;
        this.settings = settings;
        this.network = network;
        this.wallClock = () -> world.clock.instant().plus(clockError);
        this.api = new ApiServer(world, settings, this::wake);
    }

    /** Null while the process is down. */
    @Nullable
    public Instance instance() {
        return instance;
    }

    /** The wall clock stays wrong for the rest of the run, so the cluster must heal in spite of it. */
    public void jumpClock(Duration by) {
        clockError = clockError.plus(by);
    }

    public void start() {
        if (instance == null) {
            instance = new Instance();
            instance.wake();
        }
    }

    public void kill(long downNanos) {
        if (instance != null) {
            instance.process.kill();
            instance.gateway.close();
            if (instance.planner != null) {
                instance.planner.close();
            }
            network.died(instance.process, false);
            instance = null;
            world.scheduler.after(downNanos, this::start);
        }
    }

    void wake() {
        if (instance != null) {
            instance.wake();
        }
    }

    /** One run of the process, from start to death. */
    public final class Instance {
        public final SimProcess process = new SimProcess(world, HOST);
        final Gateway gateway;
        private final @Nullable PlannerDriver planner;
        private final List<Worker> workers = new ArrayList<>();

        private Instance() {
            WorkQueue gatewayQueue = new WorkQueue(world.clock);

            gateway = new Gateway(api, wallClock, world.random::uuid, gatewayQueue);
            workers.add(new Worker(process, gatewayQueue, gateway::handle));
            planner = settings.hasPlanner() ? startPlanner() : null;
        }

        private PlannerDriver startPlanner() {
            WorkQueue plannerQueue = new WorkQueue(world.clock);
            PlannerDriver started = PlannerDriver.start(
                    api,
                    wallClock,
                    world.clock,
                    world.random::uuid,
                    Wakeups.into(plannerQueue),
                    PlannerDriver.REBUILDS_PER_NODE_DEFAULT);
            workers.add(new Worker(process, plannerQueue, started::reconcile));
            return started;
        }

        void wake() {
            workers.forEach(Worker::wake);
        }

        void commit(CommitRequest request, Consumer<CommitReply> answered, Runnable failed) {
            Fault fault = commitFaults.poll();
            // A loss is either reported at once, or left for the target's deadline to find.
            Runnable lose = world.random.chance(0.7) ? failed : () -> {};
            if (fault == null) {
                perform(request, answered, failed);
                return;
            }
            world.count(fault, request.getVolumeName());
            switch (fault) {
                case COMMIT_LOST -> lose.run();
                case COMMIT_REPLY_LOST -> perform(request, _ -> lose.run(), failed);
                default -> {
                    if (world.random.chance(0.3)) {
                        failed.run();
                    }
                    process.after(
                            world.random.logUniform(10 * MILLISECOND, 30 * SECOND),
                            () -> perform(request, answered, failed));
                }
            }
        }

        private void perform(CommitRequest request, Consumer<CommitReply> answered, Runnable failed) {
            try {
                CommitReply reply = Commits.commit(api.volumes(), request, wallClock);
                if (reply.getApplied()) {
                    world.reached(ProtocolEvent.COMMIT_APPLIED, request.getNode());
                }
                answered.accept(reply);
            } catch (StoreException e) {
                failed.run();
            }
        }
    }

    /** Serves a work queue in place of its threads, one item in each step. */
    private final class Worker {
        private final SimProcess process;
        private final WorkQueue queue;
        private final WorkQueue.Handler handler;
        private long dueNanos = Long.MAX_VALUE;

        Worker(SimProcess process, WorkQueue queue, WorkQueue.Handler handler) {
            this.process = process;
            this.queue = queue;
            this.handler = handler;
        }

        void wake() {
            long nanos = queue.nextDue().map(world::nanosAt).orElse(Long.MAX_VALUE);
            if (nanos < dueNanos) {
                dueNanos = nanos;
                long wait = Math.max(0, nanos - world.now())
                        + settings.capDelay(world.random.logUniform(10 * MICROSECOND, 3 * MILLISECOND));
                process.after(wait, () -> {
                    if (dueNanos == nanos) {
                        dueNanos = Long.MAX_VALUE;
                        queue.runOne(handler);
                        wake();
                    }
                });
            }
        }
    }
}
