package io.stowage.csi.node;

import static io.stowage.csi.IdentityService.DRIVER_NAME;

import io.stowage.csi.Endpoints;
import io.stowage.csi.IdentityService;
import io.stowage.csi.PeriodicTask;
import io.stowage.csi.node.host.DiskHolders;
import io.stowage.csi.node.host.FreezeGuard;
import io.stowage.csi.node.host.Host;
import io.stowage.csi.node.host.Initiator;
import io.stowage.csi.node.host.Iscsid;
import io.stowage.csi.node.host.MarkerFiles;
import io.stowage.csi.node.host.Mounts;
import io.stowage.csi.node.host.Programs;
import io.stowage.csi.node.nfs.NfsMounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** The running node plugin. Stopping it leaves sessions and mounts as they are, and the next one finds them. */
public final class CsiNode implements AutoCloseable {
    private static final Duration DAEMON_CHECK_PAUSE = Duration.ofSeconds(5);
    private static final Duration SWEEP_PAUSE = Duration.ofSeconds(10);
    private static final Duration REGISTRATION_CHECK_PAUSE = Duration.ofSeconds(1);
    private static final Duration FREEZE_PAUSE = Duration.ofSeconds(1);

    private final Programs programs = new Programs();
    private final Host host;
    private final Iscsid iscsid;
    private final Initiator initiator;
    private final AgentClient agent;
    private final Freezer freezer;
    private final PeriodicTask freezeOrders;
    private final PeriodicTask thaws;
    private final PeriodicTask registrations;
    private final PeriodicTask daemonChecks;
    private final PeriodicTask sweeps;
    private final NfsMounts nfs;
    private final PeriodicTask nfsSweeps;
    private final Optional<PeriodicTask> trims;

    /**
     * What the plugin is started with.
     *
     * @param unstagePatience how long an unstage keeps cached writes for an agent that is away
     * @param trimInterval empty for never
     */
    public record Settings(
            String node,
            Path agentSocket,
            Path kubeletDir,
            Duration unstagePatience,
            Optional<Duration> trimInterval,
            String version) {}

    /** Starts even if the node lacks a prerequisite. A stage then fails with the reason, in an event on the pod. */
    public CsiNode(Settings settings, Endpoints endpoints) throws IOException {
        Path root = Path.of("/");
        Path kubeletDir = settings.kubeletDir().toAbsolutePath();
        Path pluginDir = kubeletDir.resolve("plugins").resolve(DRIVER_NAME);
        Path loginsDir = Files.createDirectories(pluginDir.resolve("logins"));
        Path scratchDir = Files.createDirectories(pluginDir.resolve("scratch")).toRealPath();

        host = new Host(programs, root);
        iscsid = new Iscsid(host, root, pluginDir, settings.node());
        initiator = new Initiator(programs, iscsid, loginsDir);
        agent = new AgentClient(settings.agentSocket());
        Mounts mounts = new Mounts(programs);
        DiskHolders holders = new DiskHolders(host);
        VolumeLocks locks = new VolumeLocks();
        EncryptedVolumes encrypted = new EncryptedVolumes(programs, agent::mayWriteHeader);
        Expansion expansion = new Expansion(programs, mounts, encrypted);
        freezer = new Freezer(programs, mounts, locks, Files.createDirectories(pluginDir.resolve("frozen")));
        Staging staging = new Staging(programs, host, agent, initiator, mounts, holders, expansion, encrypted, freezer);
        Unstaging unstaging =
                new Unstaging(programs, agent, initiator, mounts, holders, encrypted, settings.unstagePatience());
        Publishing publishing = new Publishing(programs, mounts, scratchDir);
        Trimmer trimmer = new Trimmer(programs, mounts, locks, pluginDir.resolve("no-trim"));

        nfs = new NfsMounts(
                programs, mounts, new MarkerFiles(pluginDir.resolve("nfs-clients")), settings.unstagePatience());
        MarkerFiles nfsServers = new MarkerFiles(pluginDir.resolve("nfs-servers"));

        Path socket = pluginDir.resolve("csi.sock");
        endpoints.serve(
                socket,
                new IdentityService(settings.version(), () -> true),
                new NodeService(
                        settings.node(),
                        staging,
                        unstaging,
                        publishing,
                        expansion,
                        trimmer,
                        freezer,
                        locks,
                        nfs,
                        nfsServers));
        var registration = new RegistrationService(
                endpoints,
                kubeletDir.resolve("plugins_registry").resolve(DRIVER_NAME + "-reg.sock"),
                socket,
                System::nanoTime);
        registration.offer();
        endpoints.setReadiness(registration::obstacle);
        registrations = new PeriodicTask("registration", REGISTRATION_CHECK_PAUSE, registration::retryIfDue);
        // Without a daemon, no session logs in again after a restart of the agent.
        daemonChecks = new PeriodicTask("iscsid", DAEMON_CHECK_PAUSE, iscsid::ensureRunning);
        sweeps = new PeriodicTask(
                "sessions",
                SWEEP_PAUSE,
                new SessionSweeper(agent, initiator, unstaging, freezer, encrypted, locks)::sweep);
        nfsSweeps =
                new PeriodicTask("nfs", SWEEP_PAUSE, new NfsSweeper(agent, nfs, nfsServers, expansion, locks)::sweep);
        thaws = new PeriodicTask("thaws", FREEZE_PAUSE, freezer::thawAbandoned);
        freezeOrders = new PeriodicTask(
                "freezes", FREEZE_PAUSE, () -> new FreezeOrders(freezer::freeze, FreezeGuard.FROZEN_MAX).obey(agent));
        trims = settings.trimInterval()
                .map(interval -> new TrimSchedule(pluginDir.resolve("trims"), interval, System::nanoTime, new Random()))
                .map(schedule -> new PeriodicTask(
                        "trims",
                        schedule.pause(),
                        () -> schedule.advance(Set.copyOf(initiator.volumes()), trimmer::trim)));
    }

    @Override
    public void close() {
        freezeOrders.close();
        freezer.close();
        thaws.close();
        registrations.close();
        trims.ifPresent(PeriodicTask::close);
        sweeps.close();
        nfsSweeps.close();
        daemonChecks.close();
        ShutdownGuard.onStop(host, programs, initiator.volumes(), nfs);
        iscsid.close();
        agent.close();
    }
}
