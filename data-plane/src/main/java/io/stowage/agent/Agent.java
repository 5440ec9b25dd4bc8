package io.stowage.agent;

import com.sun.management.OperatingSystemMXBean;
import io.grpc.Server;
import io.netty.util.internal.PlatformDependent;
import io.stowage.agent.grpc.GrpcServer;
import io.stowage.agent.transport.PathProbe;
import io.stowage.agent.transport.ReplicationClient;
import io.stowage.agent.transport.ReplicationServer;
import io.stowage.agent.transport.SendingAccounts;
import io.stowage.backup.jobs.CopyPorts;
import io.stowage.backup.jobs.CopyTasks;
import io.stowage.backup.objects.KnownDirectories;
import io.stowage.iscsi.IscsiServer;
import io.stowage.loop.NettyLoop;
import io.stowage.loop.Polling;
import io.stowage.memory.AgentMemory;
import io.stowage.node.ChapSecrets;
import io.stowage.node.Node;
import io.stowage.node.NodePorts;
import io.stowage.node.SlicePorts;
import io.stowage.protocol.UnixSockets;
import io.stowage.protocol.tls.Credentials;
import io.stowage.protocol.v1.WatchRequest;
import io.stowage.store.open.LinuxPoolOpener;
import io.stowage.store.tree.CacheMemory;
import io.stowage.store.tree.CacheSlots;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running agent. It constructs the parts, wires them together, and closes them. */
public final class Agent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    /** Only initiators on this node may reach the iSCSI portal. A node in an IPv6 cluster has this address too. */
    private static final String PORTAL_HOST = "127.0.0.1";

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(20);
    private static final int EXIT_BUG = 70;

    /** In the order in which they close: the part that was added last comes first. */
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();

    private Agent() {}

    public static Agent start(AgentConfig config) throws IOException {
        Agent agent = new Agent();
        try {
            agent.startParts(config);
            return agent;
        } catch (IOException | RuntimeException e) {
            agent.close();
            throw e;
        }
    }

    private void startParts(AgentConfig config) throws IOException {
        ChapSecrets secrets =
                new ChapSecrets(own(new StateDirectory(config.stateDir())).chapKey());
        NettyLoop loop = own(new NettyLoop("control-loop", Polling.NEVER, Agent::halt));
        List<NettyLoop> dataLoops = IntStream.range(0, config.loops())
                .mapToObj(index -> new NettyLoop("data-loop-" + index, config.polling(), Agent::halt))
                .toList();
        parts.push(() -> NettyLoop.closeAll(dataLoops));
        AgentMemory memory = memoryOfThisProcess();
        CacheSlots caches = new CacheSlots(memory.cacheBytes());
        List<LinuxPoolOpener> pools = dataLoops.stream()
                .map(each -> new LinuxPoolOpener(
                        each, config.scratchDir(), config.stateDir(), new CacheMemory(caches, each)))
                .toList();
        parts.push(() -> LinuxPoolOpener.closeAll(pools));
        Enroller enroller = config.tls() == null ? null : own(new Enroller(config, config.tls(), loop));
        Credentials tls = enroller == null ? null : enroller.credentials();
        GatewayClient gateway = new GatewayClient(loop, config.node(), config.gateway(), tls, Host::disks);
        String bootId = Host.bootId();
        IscsiServer iscsi = IscsiServer.start(
                loop,
                dataLoops,
                new InetSocketAddress(InetAddress.ofLiteral(PORTAL_HOST), config.iscsiPort()),
                memory.commands());
        SendingAccounts sending = new SendingAccounts(memory.sending());
        List<SlicePorts> slices = new ArrayList<>();
        for (NettyLoop each : dataLoops) {
            slices.add(new SlicePorts(
                    each,
                    pools.get(slices.size()),
                    new ReplicationClient(each, tls, sending),
                    iscsi.exports(slices.size()),
                    () -> each.load().busyShare(System.nanoTime())));
        }
        PluginFreezes freezes = new PluginFreezes(loop);
        Node node = new Node(
                new NodePorts(config.node(), bootId, loop, iscsi, gateway, freezes, secrets, UUID::randomUUID, memory),
                slices);
        parts.push(() -> stop(loop, node, gateway));
        CopyTasks copies = new CopyTasks(new CopyPorts(
                config.node(),
                gateway::channel,
                config.backupSecretsDir(),
                config.backupRoot(),
                new KnownDirectories(config.stateDir())));
        parts.push(() -> loop.execute(copies::close));
        // iSCSI closes before the node, so that initiators see a lost connection and wait, instead of I/O errors.
        own(iscsi);

        own(serveReplicas(config, loop, dataLoops, node, tls, memory));
        String portal = PORTAL_HOST + ":" + iscsi.address().getPort();
        Server local = UnixSockets.serve(
                config.socket(), List.of(new NodeService(loop, node, secrets, portal, freezes).bindService()));
        parts.push(local::shutdownNow);
        HttpEndpoints endpoints = new HttpEndpoints(
                new AgentHealth(
                        config,
                        loop,
                        node,
                        caches,
                        dataLoops.stream().map(NettyLoop::load).toList(),
                        tls),
                new PathSurvey(config.node(), gateway::channel, new PathProbe(loop, tls)));
        if (config.healthListen() != null) {
            own(endpoints.serveHealth(config.healthListen()));
        }
        if (config.metricsListen() != null) {
            own(endpoints.serveMetrics(config.metricsListen()));
        }
        loop.execute(() -> InterfaceAddresses.follow(loop, node::reportAddresses));
        WatchRequest watch = WatchRequest.newBuilder()
                .setNode(config.node())
                .setAddress(config.advertise())
                .build();
        Runnable connect = () -> loop.execute(() -> gateway.watch(watch, node, () -> node.targets(copies::follow)));
        if (enroller == null) {
            connect.run();
        } else {
            enroller.start(connect);
        }
        LOG.info("agent of {}: iSCSI on {}, replication on {}", config.node(), portal, config.advertise());
    }

    private static GrpcServer serveReplicas(
            AgentConfig config,
            NettyLoop control,
            List<NettyLoop> dataLoops,
            Node node,
            @Nullable Credentials tls,
            AgentMemory memory)
            throws IOException {
        try {
            return ReplicationServer.start(control, config.node(), config.replicationListen(), tls, memory, () -> {
                Node.Seat seat = node.seatConnection();
                NodeReplicas replicas = new NodeReplicas(seat.slice(), node.directory(), tls != null);
                return new ReplicationServer.Seat(dataLoops.get(seat.loop()), replicas, seat.closed());
            });
        } catch (IOException e) {
            throw new IOException(
                    "cannot listen for replication on " + config.replicationListen() + ": " + e.getMessage(), e);
        }
    }

    private static AgentMemory memoryOfThisProcess() {
        OperatingSystemMXBean container = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        return AgentMemory.within(
                PlatformDependent.maxDirectMemory(), Runtime.getRuntime().maxMemory(), container.getTotalMemorySize());
    }

    private <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    private static void stop(NettyLoop loop, Node node, GatewayClient gateway) throws Exception {
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        loop.execute(() -> node.close(() -> {
            gateway.close();
            stopped.complete(true);
        }));
        stopped.get(STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Halting is safe, since acknowledged writes survive a crash. Running on with broken state could corrupt them. */
    private static void halt(Throwable bug) {
        LOG.error("stopping on an internal error", bug);
        // Another thread writes the log, so wait for it, or the line above would be lost.
        System.err.flush();
        Runtime.getRuntime().halt(EXIT_BUG);
    }

    @Override
    public void close() {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (Exception e) {
                LOG.warn("the agent did not stop cleanly: {}", e.toString());
            }
        }
    }
}
