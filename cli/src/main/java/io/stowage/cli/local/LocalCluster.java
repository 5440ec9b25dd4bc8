package io.stowage.cli.local;

import io.stowage.admin.AgentClient;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.Waiter;
import io.stowage.loop.Polling;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.local.DirectoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The processes {@code control}, {@code node-1}, … in one directory. They outlive this object and this JVM; only {@link
 * #down} and {@link #destroy} end them.
 */
public final class LocalCluster implements ProcessCluster {

    private Layout layout;
    private @Nullable ResourceStore store;

    private LocalCluster(Layout layout) {
        this.layout = layout;
    }

    public static boolean existsIn(Path dir) {
        return Files.exists(dir.resolve(Layout.SETTINGS_FILE));
    }

    /** Writes the settings, and starts nothing. A taken port is refused before anything is written. */
    public static LocalCluster create(Path dir, Settings settings) throws IOException {
        Layout planned = new Layout(dir, settings);
        Startup.requireFreePorts(planned, planned.processes(), "choose other ports with --port");
        Layout layout = new Layout(Files.createDirectories(dir).toRealPath(), settings);
        try (var _ = ClusterLock.all(layout.dir())) {
            requireAbsent(layout, Stream.concat(Stream.of(Layout.SETTINGS_FILE), layout.processes().stream()));
            settings.write(layout.dir().resolve(Layout.SETTINGS_FILE));
        }
        return new LocalCluster(layout);
    }

    public static LocalCluster open(Path dir) throws IOException {
        if (!existsIn(dir)) {
            throw new UserError(
                    ErrorKind.NOT_FOUND, "there is no local cluster in " + dir + "; start one with 'stowage local up'");
        }
        return new LocalCluster(new Layout(dir.toRealPath(), Settings.read(dir.resolve(Layout.SETTINGS_FILE))));
    }

    @Override
    public Path dir() {
        return layout.dir();
    }

    @Override
    public Path settingsFile() {
        return dir().resolve(Layout.SETTINGS_FILE);
    }

    @Override
    public Path resourcesDir() {
        return layout.resources();
    }

    @Override
    public Path logFile(String process) {
        return layout.daemon(process).log();
    }

    public Settings settings() {
        return layout.settings();
    }

    @Override
    public List<String> nodes() {
        return layout.nodes();
    }

    @Override
    public List<String> processes() {
        return layout.processes();
    }

    @Override
    public OptionalLong pid(String process) {
        return layout.daemon(process).pid();
    }

    @Override
    public boolean isFrozen(String process) {
        return layout.daemon(process).isFrozen();
    }

    @Override
    public boolean tls() {
        return settings().tls();
    }

    @Override
    public List<Integer> ports(String process) {
        return layout.ports(process);
    }

    @Override
    public String metricsAddress(String process) {
        return layout.metricsAddress(process);
    }

    /** host:port of its /livez and /readyz. */
    public String healthAddress(String node) {
        return layout.healthAddress(node);
    }

    @Override
    public AgentClient agent(String node) {
        return layout.agent(node);
    }

    /** Adds nodes, which the next {@link #up} starts. */
    public void growTo(int nodeCount) throws IOException {
        if (nodeCount == nodes().size()) {
            return;
        }
        try (var _ = ClusterLock.all(dir())) {
            Layout grown = new Layout(dir(), settings().grownTo(nodeCount));
            List<String> added = grown.nodes().subList(nodes().size(), nodeCount);
            Startup.requireFreePorts(grown, added, "stop the program that has it");
            requireAbsent(grown, added.stream());
            grown.settings().write(dir().resolve(Layout.SETTINGS_FILE));
            layout = grown;
        }
    }

    /** Stops the control plane if this is a change, so that the next {@link #up} starts it with the new setting. */
    public void setAutoRebalance(boolean auto, Duration stopTimeout) throws IOException {
        if (auto == settings().autoRebalance()) {
            return;
        }
        try (var _ = ClusterLock.all(dir())) {
            stop(List.of(CONTROL), stopTimeout);
            layout = new Layout(dir(), settings().withAutoRebalance(auto));
            settings().write(dir().resolve(Layout.SETTINGS_FILE));
        }
    }

    /** Stops the agents if this is a change, so that the next {@link #up} starts them with the new settings. */
    public void setLoops(int loops, Polling polling, Duration stopTimeout) throws IOException {
        Settings changed = settings().withLoops(loops, polling);
        if (changed.equals(settings())) {
            return;
        }
        try (var _ = ClusterLock.all(dir())) {
            stop(nodes(), stopTimeout);
            layout = new Layout(dir(), changed);
            settings().write(dir().resolve(Layout.SETTINGS_FILE));
        }
    }

    /** Starts what is stopped, and waits until all is ready. Returns warnings, as of a pool that has failed. */
    public List<String> up(Waiter waiter) throws IOException {
        try (var _ = ClusterLock.all(dir())) {
            if (processes().stream().allMatch(process -> pid(process).isEmpty())) {
                // The copies of the jars were never flushed, so a power cut may have damaged them. They are copied
                // again.
                Directories.deleteTree(layout.jars());
            }
            boolean first = !Files.exists(layout.daemon(CONTROL).dir());
            try {
                return new Startup(layout, store(), waiter).run(processes());
            } catch (UserError e) {
                if (!first || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                stopAll(waiter.timeout());
                throw new UserError(
                        e.getMessage() + "\nThe new cluster is stopped; 'stowage local destroy' removes it.", e);
            }
        }
    }

    @Override
    public List<String> start(String process, Waiter waiter) throws IOException {
        layout.daemon(process);
        try (var _ = ClusterLock.one(layout, process)) {
            return new Startup(layout, store(), waiter).run(List.of(process));
        }
    }

    /** Returns its name if it had to be killed. */
    public List<String> stop(String process, Duration timeout) throws IOException {
        layout.daemon(process);
        try (var _ = ClusterLock.one(layout, process)) {
            return stop(List.of(process), timeout);
        }
    }

    @Override
    public void kill(String process) {
        layout.daemon(process).kill();
    }

    /** Stops every process and keeps the data. Returns the names of those that had to be killed. */
    public List<String> down(Duration timeout) throws IOException {
        try (var _ = ClusterLock.all(dir())) {
            return stopAll(timeout);
        }
    }

    /** Kills every process and deletes the data, but no other file in the directory. An interrupt doesn't stop it. */
    public void destroy() throws IOException {
        boolean interrupted = Thread.interrupted();
        try (var _ = ClusterLock.all(dir())) {
            close();
            processes().forEach(this::kill);
            for (String node : nodes()) {
                Directories.deleteTree(layout.scratch(node).dir());
            }
            for (String process : processes()) {
                Directories.deleteTree(layout.daemon(process).dir());
            }
            Directories.deleteTree(layout.jars());
            Files.deleteIfExists(dir().resolve(Layout.SETTINGS_FILE));
            Files.deleteIfExists(dir().resolve(Layout.LOCK_FILE));
            Directories.deleteIfEmpty(dir());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public synchronized ResourceStore store() {
        if (store == null) {
            try {
                Directories.createPrivate(layout.resources());
                store = DirectoryStore.open(layout.resources());
            } catch (IOException e) {
                throw new UserError("cannot open the cluster's resources: " + UserError.describe(e), e);
            }
        }
        return store;
    }

    @Override
    public void requireControlPlane() {
        requireRunning(CONTROL);
    }

    @Override
    public void requireNode(String node) {
        if (!nodes().contains(node)) {
            throw new UserError(
                    ErrorKind.NOT_FOUND, "this cluster has no node '" + node + "', only " + String.join(", ", nodes()));
        }
        requireRunning(node);
    }

    /** Leaves the processes running. */
    @Override
    public synchronized void close() {
        if (store != null) {
            store.close();
            store = null;
        }
    }

    private void requireRunning(String process) {
        if (pid(process).isEmpty()) {
            throw new UserError(
                    ErrorKind.UNAVAILABLE, process + " is not running in " + dir() + "; run 'stowage local up'");
        }
    }

    private List<String> stopAll(Duration timeout) throws IOException {
        // Stop control first. Without it no target can commit a record, so none drops a replica whose node merely
        // stopped earlier.
        List<String> killed = new ArrayList<>(stop(List.of(CONTROL), timeout));
        killed.addAll(stop(nodes(), timeout));
        for (String node : nodes()) {
            Directories.deleteIfEmpty(layout.scratch(node).dir());
        }
        Directories.deleteTree(layout.jars());
        return killed;
    }

    private List<String> stop(List<String> processes, Duration timeout) throws IOException {
        processes.forEach(process -> layout.daemon(process).askToStop());
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        List<String> killed = new ArrayList<>();
        for (String process : processes) {
            Daemon daemon = layout.daemon(process);
            if (!daemon.awaitEnd(deadlineNanos)) {
                daemon.kill();
                killed.add(process);
            }
            daemon.forgetPid();
        }
        return killed;
    }

    /** Refuses names that exist already: {@link #destroy} deletes them, so they must never be the user's files. */
    private static void requireAbsent(Layout layout, Stream<String> names) {
        names.map(layout.dir()::resolve)
                .filter(path -> Files.exists(path, LinkOption.NOFOLLOW_LINKS))
                .findFirst()
                .ifPresent(path -> {
                    throw new UserError(
                            ErrorKind.CONFLICT, path + " exists already; choose another folder with --local");
                });
    }
}
