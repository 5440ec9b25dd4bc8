package io.stowage.cli.command;

import io.stowage.admin.Cluster;
import java.io.IOException;
import java.time.Duration;

/** The base of a command in another package that needs the chosen cluster, and has {@code --timeout}. */
public abstract class ConnectedCommand extends WaitingCommand {
    /** The cluster is closed afterwards. */
    protected abstract void run(Cluster cluster, Duration timeout) throws IOException;

    @Override
    final void run() throws IOException {
        try (Cluster cluster = connect()) {
            run(cluster, timeout());
        }
    }
}
