package io.stowage.simulator;

import static io.stowage.simulator.Scheduler.MICROSECOND;
import static io.stowage.simulator.Scheduler.MILLISECOND;
import static io.stowage.simulator.Scheduler.SECOND;

import io.stowage.operator.gateway.Commits;
import io.stowage.operator.gateway.Gateway;
import io.stowage.operator.planner.PlannerDriver;
import io.stowage.operator.work.WorkQueue;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.resources.StoreException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/** The production planner and gateway in one process, over the simulated API server. */
final class ControlPlane {
    static final String HOST = "control";

    /** Null while it is down. */
    Life life;

    /** What happens to the next commits. */
    final Queue<Fault> commitFaults = new ArrayDeque<>();

    private final Cluster cluster;
    private final World world;
    private final InstantSource wallClock;
    private Duration clockError = Duration.ZERO;

    ControlPlane(Cluster cluster) {
        this.cluster = cluster;
        this.world = cluster.world;
        this.wallClock = () -> world.clock.instant().plus(clockError);
    }

    /** The wall clock stays wrong, also while the cluster must heal. */
    void jumpClock(Duration by) {
        clockError = clockError.plus(by);
    }

    void start() {
        if (life == null) {
            life = new Life();
            life.wake();
        }
    }

    void kill(long downNanos) {
        if (life != null) {
            life.program.kill();
            life.gateway.close();
            life.planner.close();
            cluster.network.died(life.program, false);
            life = null;
            world.scheduler.after(downNanos, this::start);
        }
    }

    void wake() {
        if (life != null) {
            life.wake();
        }
    }

    /** One life of the process. */
    final class Life {
        final Program program = new Program(world, HOST);
        final Gateway gateway;
        private final PlannerDriver planner;
        private final List<Worker> workers;

        private Life() {
            WorkQueue gatewayQueue = new WorkQueue(world.clock);
            WorkQueue plannerQueue = new WorkQueue(world.clock);
            gateway = new Gateway(cluster.api, wallClock, world.dice::uuid, gatewayQueue);
            planner = PlannerDriver.start(
                    cluster.api,
                    wallClock,
                    world.clock,
                    world.dice::uuid,
                    PlannerDriver.Wakeups.into(plannerQueue),
                    PlannerDriver.REBUILDS_PER_NODE_DEFAULT);
            workers = List.of(
                    new Worker(program, gatewayQueue, gateway::handle),
                    new Worker(program, plannerQueue, planner::reconcile));
        }

        void wake() {
            workers.forEach(Worker::wake);
        }

        void commit(CommitRequest request, Consumer<CommitReply> answered, Runnable failed) {
            Fault fault = commitFaults.poll();
            // Otherwise the target waits for its deadline.
            Runnable lose = world.dice.chance(0.7) ? failed : () -> {};
            if (fault == null) {
                perform(request, answered, failed);
                return;
            }
            world.count(fault, request.getVolumeName());
            switch (fault) {
                case COMMIT_LOST -> lose.run();
                case COMMIT_REPLY_LOST -> perform(request, _ -> lose.run(), failed);
                default -> {
                    if (world.dice.chance(0.3)) {
                        failed.run();
                    }
                    program.after(
                            world.dice.scale(10 * MILLISECOND, 30 * SECOND), () -> perform(request, answered, failed));
                }
            }
        }

        private void perform(CommitRequest request, Consumer<CommitReply> answered, Runnable failed) {
            try {
                CommitReply reply = Commits.commit(cluster.api.volumes(), request, wallClock);
                if (reply.getApplied()) {
                    world.reached(Moment.COMMIT_APPLIED, request.getNode());
                }
                answered.accept(reply);
            } catch (StoreException e) {
                failed.run();
            }
        }
    }

    /** Serves a queue, one item a step, as its threads would. */
    private final class Worker {
        private final Program program;
        private final WorkQueue queue;
        private final WorkQueue.Handler handler;
        private long dueNanos = Long.MAX_VALUE;

        Worker(Program program, WorkQueue queue, WorkQueue.Handler handler) {
            this.program = program;
            this.queue = queue;
            this.handler = handler;
        }

        void wake() {
            long nanos = queue.nextDue().map(world::nanosAt).orElse(Long.MAX_VALUE);
            if (nanos < dueNanos) {
                dueNanos = nanos;
                long wait = Math.max(0, nanos - world.now()) + world.dice.scale(10 * MICROSECOND, 3 * MILLISECOND);
                program.after(wait, () -> {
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
