package io.stowage.node;

import io.stowage.loop.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Where a slice leaves the latest report on each of its pools, replicas or targets, for the control loop to send. */
final class ReportTable<R> {
    private final Loop control;
    private final Reporter.Latest<R> latest;
    private final Predicate<String> stillOurs;
    private final Map<String, R> forwarded = new HashMap<>();

    /** @param stillOurs is asked on the control loop. A late report must not replace that of the key's next slice */
    ReportTable(Loop control, Reporter.Latest<R> latest, Predicate<String> stillOurs) {
        this.control = control;
        this.latest = latest;
        this.stillOurs = stillOurs;
    }

    /** The report must be immutable. */
    void put(String key, R report) {
        if (!report.equals(forwarded.put(key, report))) {
            control.execute(() -> {
                if (stillOurs.test(key)) {
                    latest.put(key, report, this);
                }
            });
        }
    }

    /** Stops reporting on that key. The gateway is not told, but the next complete report lacks it. */
    void remove(String key) {
        if (forwarded.remove(key) != null) {
            control.execute(() -> latest.remove(key, this));
        }
    }
}
