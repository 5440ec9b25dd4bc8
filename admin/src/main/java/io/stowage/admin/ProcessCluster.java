package io.stowage.admin;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** A cluster whose control plane and agents are processes on this machine, with no Kubernetes. */
public interface ProcessCluster extends Cluster {
    /** The name of the control plane's process. */
    String CONTROL = "control";

    /** Holds the cluster's files, its pools among them. */
    Path dir();

    Path settingsFile();

    /** Has a directory for each kind of resource. */
    Path resourcesDir();

    /** The log before it, if there is one, has {@code .old} added to this name. */
    Path logFile(String process);

    List<String> nodes();

    /** The control process, then the nodes. */
    List<String> processes();

    /** Empty when the process is not running. */
    OptionalLong pid(String process);

    /** Whether a signal such as SIGSTOP has suspended the process. */
    boolean isFrozen(String process);

    /** Whether the processes use mutual TLS. */
    boolean tls();

    List<Integer> ports(String process);

    /** The HOST:PORT of the process's /metrics. */
    String metricsAddress(String process);

    AgentClient agent(String node);

    /** Starts the process if it is stopped, and waits until it is ready. Returns warnings, such as a failed pool. */
    List<String> start(String process, Waiter waiter) throws IOException;

    /** Sends SIGKILL, and returns when the process is gone. */
    void kill(String process);

    default VolumeOperations volumes(Waiter waiter) {
        return new VolumeOperations(this, waiter);
    }

    /** Attaches the volume, and returns the URL of its LUN. */
    default String attach(String volume, String node, Waiter waiter) {
        VolumeOperations volumes = volumes(waiter);
        return volumes.url(volumes.attach(volume, node, false), agent(node));
    }
}
