package io.stowage.csi.node;

import io.grpc.stub.StreamObserver;
import io.stowage.crds.Names;
import io.stowage.csi.Refusal;
import io.stowage.protocol.v1.FreezeAnswer;
import io.stowage.protocol.v1.FreezeOrder;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call of the agent's {@code Freezes}. Each freeze has a thread, which answers both its orders. */
final class FreezeOrders implements StreamObserver<FreezeOrder> {
    private static final Logger LOG = LoggerFactory.getLogger(FreezeOrders.class);

    private static final int FREEZES_MAX = 1024;

    private final Function<String, Freezer.Frozen> freezer;
    private final Duration frozenMax;
    private final CountDownLatch ended = new CountDownLatch(1);

    /** By id: the freezes whose thaw has not been ordered. Whoever removes one decides who answers that order. */
    private final Map<Long, CountDownLatch> open = new ConcurrentHashMap<>();

    private @Nullable StreamObserver<FreezeAnswer> answers;

    FreezeOrders(Function<String, Freezer.Frozen> freezer, Duration frozenMax) {
        this.freezer = freezer;
        this.frozenMax = frozenMax;
    }

    /** Makes the call, and returns when it has ended. It is silent about why: an agent of 0.1.0 ends every one. */
    void obey(AgentClient agent) {
        synchronized (this) {
            answers = agent.freezes(this);
        }
        try {
            ended.await();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void onNext(FreezeOrder order) {
        if (order.getThaw()) {
            CountDownLatch thawOrdered = open.remove(order.getId());
            if (thawOrdered == null) {
                answer(
                        order,
                        true,
                        "the freeze had failed, or had reached its limit of " + frozenMax.toSeconds() + " s");
            } else {
                thawOrdered.countDown();
            }
            return;
        }
        CountDownLatch thawOrdered = new CountDownLatch(1);
        if (!Names.validForVolume(order.getVolumeName())) {
            answer(order, false, "that is not the name of a volume");
        } else if (open.size() >= FREEZES_MAX) {
            answer(order, false, "the node has " + FREEZES_MAX + " freezes already");
        } else if (open.putIfAbsent(order.getId(), thawOrdered) != null) {
            answer(order, false, "another freeze has the same id");
        } else {
            Thread.ofVirtual().name("freeze").start(() -> serve(order, thawOrdered));
        }
    }

    @Override
    public void onError(Throwable cause) {
        LOG.debug("the agent sends no freeze orders now: {}", cause.getMessage());
        thawAll();
    }

    @Override
    public void onCompleted() {
        StreamObserver<FreezeAnswer> stream = thawAll();
        if (stream != null) {
            stream.onCompleted();
        }
    }

    private synchronized @Nullable StreamObserver<FreezeAnswer> thawAll() {
        StreamObserver<FreezeAnswer> stream = answers;
        answers = null;
        open.values().forEach(CountDownLatch::countDown);
        ended.countDown();
        return stream;
    }

    private void serve(FreezeOrder order, CountDownLatch thawOrdered) {
        String problem = holdFrozen(order, thawOrdered);
        if (!open.remove(order.getId(), thawOrdered)) {
            answer(order, true, problem);
        }
    }

    /** Answers the freeze, and returns the problem for the answer to the thaw. */
    private String holdFrozen(FreezeOrder order, CountDownLatch thawOrdered) {
        Freezer.Frozen frozen;
        try {
            frozen = freezer.apply(order.getVolumeName());
        } catch (RuntimeException e) {
            String problem = e instanceof Refusal refusal ? refusal.reason() : e.toString();
            answer(order, false, problem);
            return problem;
        }
        boolean inTime = false;
        String problem;
        try {
            answer(order, false, "");
            inTime = thawOrdered.await(frozenMax.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            LOG.debug("the freeze of volume {} was interrupted", order.getVolumeName());
        } finally {
            problem = frozen.thaw();
        }
        return inTime || !problem.isEmpty()
                ? problem
                : "the thaw was not ordered within " + frozenMax.toSeconds() + " s";
    }

    private synchronized void answer(FreezeOrder order, boolean thaw, String problem) {
        if (!problem.isEmpty()) {
            LOG.warn("{} of volume {}: {}", thaw ? "thaw" : "freeze", order.getVolumeName(), problem);
        }
        if (answers != null) {
            answers.onNext(FreezeAnswer.newBuilder()
                    .setId(order.getId())
                    .setThaw(thaw)
                    .setProblem(problem)
                    .build());
        }
    }
}
