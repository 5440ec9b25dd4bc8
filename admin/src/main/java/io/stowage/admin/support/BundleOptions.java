package io.stowage.admin.support;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.crds.Names;
import java.time.Duration;
import java.util.Set;

/**
 * What to collect.
 *
 * @param namespace Stowage's, on Kubernetes. Empty to look for it
 * @param nodes the nodes whose logs and metrics are wanted, beside the control plane's. Empty for all
 * @param logLines the most lines of each log, from its end
 * @param timeout after this time the bundle is written with what has arrived
 */
public record BundleOptions(String namespace, Set<String> nodes, int logLines, Duration timeout) {
    public static final int LOG_LINES_MAX = 1_000_000;

    public BundleOptions {
        nodes = Set.copyOf(nodes);
        if (!namespace.isEmpty() && !Names.validForResource(namespace)) {
            throw new UserError(
                    ErrorKind.INVALID, "--stowage-namespace: '" + namespace + "' is not the name of a namespace");
        }
        if (logLines < 1 || logLines > LOG_LINES_MAX) {
            throw new UserError(
                    ErrorKind.INVALID, "--log-lines must be from 1 to " + LOG_LINES_MAX + ", not " + logLines);
        }
        if (!timeout.isPositive()) {
            throw new UserError(ErrorKind.INVALID, "--timeout must be more than zero");
        }
    }

    boolean wants(String node) {
        return nodes.isEmpty() || nodes.contains(node);
    }
}
