package io.stowage.agent;

import io.netty.util.internal.PlatformDependent;
import io.stowage.loop.Loop;
import io.stowage.loop.LoopLoad;
import io.stowage.metrics.Exposition;
import io.stowage.metrics.Metric;
import io.stowage.metrics.Readings;
import io.stowage.node.Node;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.v1.AgentStatus;
import io.stowage.store.tree.CacheSlots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The agent's liveness, readiness, metrics and checks. The methods wait for the loops, so never call them on one.
 */
record AgentHealth(
        AgentConfig config,
        Loop loop,
        Node node,
        CacheSlots caches,
        List<LoopLoad> loads,
        @Nullable Credentials tls) {
    static final String STALLED = "a loop of the agent does not answer";
    private static final int LOOP_TIMEOUT_SECONDS = 10;

    /** Empty while every loop turns. */
    String notLiveReason() {
        return this.<String>askLoop(answer -> node.afterEveryLoop(() -> answer.accept("")))
                .orElse(STALLED);
    }

    /** Empty when the agent is ready. */
    String notReadyReason() {
        return this.<String>askLoop(node::notReadyReason).orElse(STALLED);
    }

    Optional<Exposition> metrics() {
        return this.<Readings>askLoop(node::readings).map(readings -> {
            addLoops(readings);
            addProcess(readings);
            readings.add(Metric.AGENT_TIME_SECONDS, (double) Instant.now().getEpochSecond());
            certificate().ifPresent(term -> {
                readings.add(Metric.AGENT_CERTIFICATE_ISSUE_TIMESTAMP_SECONDS, (double)
                        term.from().getEpochSecond());
                readings.add(Metric.AGENT_CERTIFICATE_EXPIRY_TIMESTAMP_SECONDS, (double)
                        term.until().getEpochSecond());
            });
            return new Exposition(config.node(), readings);
        });
    }

    List<Check> checks() {
        List<Check> checks = new ArrayList<>(Prerequisites.ofThisMachine().checks());
        checks.add(scratch());
        if (tls != null) {
            checks.add(certificate()
                    .filter(term -> term.until().isAfter(Instant.now()))
                    .map(term -> Check.ok("certificate", "valid until " + term.until()))
                    .orElseGet(() -> Check.fail(
                            "certificate",
                            "the agent has no valid certificate",
                            "see 'no certificate' in the agent's log, and check the node's clock")));
        }
        checks.add(
                this.<AgentStatus>askLoop(node::status)
                                .map(AgentStatus::getGatewayConnected)
                                .orElse(false)
                        ? Check.ok("gateway", "connected")
                        : Check.fail(
                                "gateway",
                                "the agent is not connected to the control plane",
                                "see that the control plane runs, and that this node can reach " + config.gateway()));
        String notReadyReason = notReadyReason();
        checks.add(
                notReadyReason.isEmpty()
                        ? Check.ok("ready", "its replicas caught up after its start")
                        : Check.warn(
                                "ready",
                                "not yet, so a rolling upgrade waits: " + notReadyReason,
                                "wait, or do what 'stowage status' says for those volumes"));
        return checks;
    }

    private Check scratch() {
        try {
            if (Files.getFileStore(config.scratchDir()).type().equals("tmpfs")) {
                return Check.ok("scratch", "in memory");
            }
            return Check.warn(
                    "scratch",
                    config.scratchDir() + " is not on a tmpfs, so writes can wait for that disk",
                    "set the chart's node.runDir to a folder on a tmpfs, such as /run/stowage");
        } catch (IOException e) {
            return Check.warn("scratch", "cannot be examined: " + e, "see that " + config.scratchDir() + " exists");
        }
    }

    private Optional<Credentials.Term> certificate() {
        return tls == null ? Optional.empty() : tls.term();
    }

    private void addLoops(Readings readings) {
        for (int loop = 0; loop < loads.size(); loop++) {
            String label = Integer.toString(loop);
            readings.add(Metric.AGENT_LOOP_BUSY_SECONDS_TOTAL, loads.get(loop).busySeconds(), label);
            readings.add(
                    Metric.AGENT_LOOP_POLLING_SECONDS_TOTAL, loads.get(loop).pollingSeconds(), label);
        }
        readings.add(Metric.AGENT_CACHE_LIMIT_BYTES, (double) caches.budgetBytes());
        readings.add(Metric.AGENT_CACHE_USED_BYTES, (double) caches.usedBytes());
    }

    private static void addProcess(Readings readings) {
        Runtime jvm = Runtime.getRuntime();
        readings.add(Metric.AGENT_HEAP_BYTES, (double) (jvm.totalMemory() - jvm.freeMemory()));
        readings.add(Metric.AGENT_DIRECT_BYTES, (double) PlatformDependent.usedDirectMemory());
        ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .ifPresent(time -> readings.add(Metric.AGENT_CPU_SECONDS_TOTAL, time.toMillis() / 1e3));
        try {
            Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmRSS:"))
                    .forEach(line -> readings.add(
                            Metric.AGENT_RESIDENT_BYTES, 1024 * Double.parseDouble(line.replaceAll("\\D", ""))));
        } catch (IOException _) {
            // The other metrics are worth having without it.
        }
    }

    private <T> Optional<T> askLoop(Consumer<Consumer<T>> question) {
        CompletableFuture<Optional<T>> answer = new CompletableFuture<>();
        loop.execute(() -> question.accept(value -> answer.complete(Optional.of(value))));
        return answer.completeOnTimeout(Optional.empty(), LOOP_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join();
    }
}
