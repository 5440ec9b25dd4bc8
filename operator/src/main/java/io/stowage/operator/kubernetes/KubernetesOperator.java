package io.stowage.operator.kubernetes;

import io.stowage.operator.backup.BackupController;
import io.stowage.operator.gateway.GatewayServer;
import io.stowage.operator.kubernetes.drain.DrainController;
import io.stowage.operator.kubernetes.failover.ControlPodSpread;
import io.stowage.operator.kubernetes.failover.FailedPods;
import io.stowage.operator.kubernetes.failover.StuckPods;
import io.stowage.operator.kubernetes.nfs.NfsController;
import io.stowage.operator.kubernetes.sdk.Reconcilers;
import io.stowage.operator.rebalance.AutoRebalancer;
import io.stowage.operator.rebalance.RebalanceMode;
import io.stowage.operator.tls.Issuer;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesApi;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One operator pod: always a gateway, and the planner for as long as it holds the lease. */
public final class KubernetesOperator {
    private static final Logger log = LoggerFactory.getLogger(KubernetesOperator.class);
    private static final Duration RETRY = Duration.ofSeconds(2);

    private final KubernetesStore store;
    private final OperatorSettings settings;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile boolean serving;
    private volatile boolean leading;

    public KubernetesOperator(KubernetesStore store, OperatorSettings settings) {
        this.store = store;
        this.settings = settings;
    }

    /**
     * Returns after {@link #stop}. It waits for an API server that is away, even at start-up. Exiting would put the pod
     * into a back-off of up to five minutes, in which no volume could drop a failed replica.
     */
    public void run() {
        while (!stopped.isDone()) {
            try (PoolMaker pools = PoolMaker.start(store, settings.poolRules());
                    Issuer issuer = startIssuer();
                    GatewayServer gateway =
                            GatewayServer.start(store, settings.gatewayAddress(), issuer, pools::agentReported)) {
                log.info("the gateway listens on port {}", gateway.port());
                serving = true;
                Election election = new Election(store.client(), settings.namespace(), stopped);
                while (!stopped.isDone()) {
                    campaignOnce(election);
                }
            } catch (StoreException e) {
                log.warn("cannot start yet: {}", e.getMessage());
                pause();
            } finally {
                serving = false;
            }
        }
    }

    private @Nullable Issuer startIssuer() {
        if (settings.tls() == OperatorSettings.Tls.OFF) {
            return null;
        }
        boolean makesAuthority = settings.tls() == OperatorSettings.Tls.OPERATOR;
        return Issuer.start(
                new ClusterTrust(store.client(), settings.namespace(), makesAuthority, InstantSource.system()),
                settings.certificateLifetime());
    }

    /** Whether the gateway takes calls, and has the Kubernetes API to act on them. */
    public boolean serving() {
        return serving && store.outage().isEmpty();
    }

    public boolean leading() {
        return leading;
    }

    public void stop() {
        stopped.complete(true);
    }

    private void campaignOnce(Election election) {
        try (Election.Term term = election.campaign()) {
            if (term.awaitLeadership()) {
                lead(term);
            }
        } catch (RuntimeException e) {
            log.warn("giving up the lease: {}", KubernetesApi.rootMessage(e));
            pause();
        }
    }

    // A deposed leader may still be writing. That is safe, since every write is a compare-and-set.
    private void lead(Election.Term term) {
        log.info("leading");
        try (var _ = Reconcilers.start(store);
                var _ = settings.rebalance() == RebalanceMode.AUTO ? AutoRebalancer.start(store) : null;
                var _ = BackupController.start(store, new LiveClaims(store.client()));
                var _ = DrainController.start(store, settings.namespace(), settings.guardsDrains());
                var _ = settings.spreadsPods() ? ControlPodSpread.start(store, settings.namespace()) : null;
                var _ = settings.runsNfsServers() ? NfsController.start(store, settings.namespace()) : null;
                var _ = settings.runsNfsServers() ? StuckPods.startForNfsServers(store, settings.namespace()) : null;
                var _ = settings.restartsFailedPods() ? FailedPods.start(store) : null;
                var _ = settings.deleteStuckPodsAfter()
                        .map(gracePeriod -> StuckPods.start(store, gracePeriod))
                        .orElse(null)) {
            leading = true;
            term.awaitEnd();
        } finally {
            leading = false;
        }
        log.info("no longer leading");
    }

    private void pause() {
        stopped.copy()
                .completeOnTimeout(false, RETRY.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
