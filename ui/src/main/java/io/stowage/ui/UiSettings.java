package io.stowage.ui;

import java.time.Duration;

/**
 * How to serve the page.
 *
 * @param port 0 for any that is free
 * @param clusterName what the page calls the cluster
 * @param local whether it is a local cluster
 * @param secretNamespace where the Secrets of backup policies are
 * @param timeout how long an action waits without progress
 */
public record UiSettings(
        int port, String clusterName, boolean local, boolean readOnly, String secretNamespace, Duration timeout) {}
