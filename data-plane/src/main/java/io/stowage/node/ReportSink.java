package io.stowage.node;

import io.stowage.protocol.v1.NodeReport;

/** Where a node's reports go, for the length of one watch. */
public interface ReportSink {
    /**
     * The callback runs later, on the loop. If the report fails it never runs: the watch ends, and a new one begins.
     */
    void report(NodeReport report, Runnable accepted);
}
