package io.stowage.snapshots;

import io.stowage.block.BlockDevice;
import io.stowage.block.Exports;
import io.stowage.loop.Loop;
import io.stowage.memory.AgentMemory;
import io.stowage.node.ChapSecrets;
import io.stowage.node.Node;
import io.stowage.node.NodePorts;
import io.stowage.node.ShardPorts;
import io.stowage.protocol.v1.TargetReport;
import io.stowage.replica.Port;
import io.stowage.replica.Reply;
import io.stowage.replica.Request;
import io.stowage.sim.SimDisk;
import io.stowage.sim.SimStorage;
import io.stowage.store.Pool;
import io.stowage.store.PoolOpener;
import io.stowage.store.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A real node on a simulated disk, whose process a test can kill and start. */
final class ScriptedNode {
    static final String POOL_PATH = "pool";
    private static final Duration NETWORK_DELAY = Duration.ofNanos(100_000);

    final String name;
    final SimDisk disk;
    private final ScriptedCluster cluster;
    private final SimStorage storage;
    private int boots;
    private Life life;

    ScriptedNode(ScriptedCluster cluster, String name, long diskBytes) {
        this.cluster = cluster;
        this.name = name;
        this.storage = new SimStorage(cluster.random, PoolSettings.SMALL);
        this.disk = storage.addDisk(POOL_PATH, diskBytes);
    }

    boolean running() {
        return life != null;
    }

    /** Null until the running process has opened it. */
    Pool pool() {
        return life == null ? null : life.pool;
    }

    Node node() {
        return life.node;
    }

    /** Null while the volume has no LUN here. */
    BlockDevice device(String volume) {
        return life == null ? null : life.devices.get(volume);
    }

    TargetReport report(String volume) {
        return life.reports.getOrDefault(volume, TargetReport.getDefaultInstance());
    }

    void start() {
        if (life == null) {
            life = new Life();
            cluster.publish();
        }
    }

    void kill() {
        if (life != null) {
            Life ended = life;
            life = null;
            storage.kill();
            ended.streams.forEach(Runnable::run);
        }
    }

    void cutPower() {
        kill();
        storage.powerCut();
        boots++;
    }

    /** One process. Its tasks die with it. */
    private final class Life implements Loop, Exports {
        final Map<String, BlockDevice> devices = new HashMap<>();
        final Map<String, TargetReport> reports = new HashMap<>();
        /** Each tells a peer that this process is gone. */
        final List<Runnable> streams = new ArrayList<>();

        final Node node;
        Pool pool;

        Life() {
            PoolOpener opener = storage.opener(this);
            node = new Node(
                    new NodePorts(
                            name,
                            "boot-" + boots,
                            this,
                            (request, answered, _) -> afterDelay(() -> {
                                var reply =
                                        cluster.volume(request.getVolumeName()).commit(request);
                                afterDelay(() -> answered.accept(reply));
                            }),
                            new ChapSecrets(new byte[] {1}),
                            cluster::newId),
                    new ShardPorts(
                            this,
                            (request, opened, refused) ->
                                    opener.open(request, opened.andThen(open -> pool = open), refused),
                            (_, address, replies) -> connect(address, replies),
                            AgentMemory.of(AgentMemory.DEFAULT_BYTES)));
            node.watchBegan((report, accepted) -> {
                report.getTargetsList().forEach(target -> reports.put(target.getVolumeName(), target));
                execute(accepted);
            });
        }

        private Port<Request> connect(String address, Port<Reply> replies) {
            Port<Reply> back = towards(replies, reply -> reply.payload().release());
            Life peer = cluster.node(address).life;
            if (peer == null) {
                back.end("connection refused");
                return port(request -> request.payload().release(), _ -> {});
            }
            Port<Request> forth = peer.towards(
                    peer.node.accept(back), request -> request.payload().release());
            peer.streams.add(() -> back.end("connection reset"));
            streams.add(() -> forth.end("connection reset"));
            return forth;
        }

        private <T> Port<T> towards(Port<T> receiver, Consumer<T> lost) {
            return port(
                    message -> cluster.loop.schedule(NETWORK_DELAY, () -> {
                        if (equals(life)) {
                            receiver.send(message);
                        } else {
                            lost.accept(message);
                        }
                    }),
                    reason -> afterDelay(() -> receiver.end(reason)));
        }

        private void afterDelay(Runnable task) {
            schedule(NETWORK_DELAY, task);
        }

        @Override
        public long nanoTime() {
            return cluster.loop.nanoTime();
        }

        @Override
        public void execute(Runnable task) {
            schedule(Duration.ZERO, task);
        }

        @Override
        public Timer schedule(Duration delay, Runnable task) {
            return cluster.loop.schedule(delay, () -> {
                if (equals(life)) {
                    task.run();
                }
            });
        }

        @Override
        public void add(Export export) {
            devices.put(export.volumeName(), export.device());
        }

        @Override
        public void remove(String volumeName) {
            devices.remove(volumeName);
        }

        @Override
        public void markComplete() {
            // There are no logins to refuse.
        }
    }

    private static <T> Port<T> port(Consumer<T> send, Consumer<String> end) {
        return new Port<>() {
            @Override
            public void send(T message) {
                send.accept(message);
            }

            @Override
            public void end(String reason) {
                end.accept(reason);
            }
        };
    }
}
