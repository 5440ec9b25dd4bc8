package io.stowage.operator.kubernetes.drain;

import io.fabric8.kubernetes.api.model.Node;
import io.stowage.crds.StoragePool;
import io.stowage.operator.work.SteadyClock;
import io.stowage.resources.Event;
import io.stowage.resources.StoreException;
import io.stowage.resources.kubernetes.KubernetesStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Tells people why a drain is held: in events on the node, and in the status of its pools. */
final class DrainNotices {
    private static final Duration NEW_REASON_INTERVAL = Duration.ofSeconds(10);
    /** Kubernetes forgets an event after an hour. */
    private static final Duration REMINDER_INTERVAL = Duration.ofMinutes(10);

    private record Notice(String why, Instant at) {}

    private final KubernetesStore store;
    private final Map<String, Notice> lastNotices = new HashMap<>();

    DrainNotices(KubernetesStore store) {
        this.store = store;
    }

    /** {@code held} has the reason for each held node. Returns whether everything has been announced. */
    boolean announce(Map<String, String> held, List<StoragePool> pools) {
        Instant now = SteadyClock.SYSTEM.instant();
        lastNotices.keySet().retainAll(held.keySet());
        boolean done = true;
        for (Map.Entry<String, String> hold : held.entrySet()) {
            Notice last = lastNotices.get(hold.getKey());
            boolean same = last != null && last.why().equals(hold.getValue());
            if (last == null
                    || last.at()
                            .plus(same ? REMINDER_INTERVAL : NEW_REASON_INTERVAL)
                            .isBefore(now)) {
                publish(hold.getKey(), Event.warning("DrainHeld", hold.getValue()));
                lastNotices.put(hold.getKey(), new Notice(hold.getValue(), now));
            } else {
                done &= same;
            }
        }
        for (StoragePool pool : pools) {
            done &= mark(pool, held.getOrDefault(pool.getSpec().node(), ""));
        }
        return done;
    }

    void publish(String name, Event event) {
        Node node = store.client().nodes().withName(name).get();
        if (node != null) {
            store.publish(node, event);
        }
    }

    private boolean mark(StoragePool pool, String why) {
        try {
            if (!pool.status().drainHold().equals(why)) {
                store.pools().updateStatus(pool.withStatus(pool.status().withDrainHold(why)));
            }
            return true;
        } catch (StoreException e) {
            if (!e.outdated()) {
                throw e;
            }
            return false;
        }
    }
}
