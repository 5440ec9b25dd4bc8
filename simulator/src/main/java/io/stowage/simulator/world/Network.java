package io.stowage.simulator.world;

import static io.stowage.simulator.world.Scheduler.MICROSECOND;
import static io.stowage.simulator.world.Scheduler.MILLISECOND;
import static io.stowage.simulator.world.Scheduler.SECOND;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Connections that behave like TCP. Messages arrive in order, perhaps late, and each side learns of a break in its own
 * time.
 */
public final class Network {
    /** Arrival times are rounded to this, so that several messages can arrive in one turn of a loop. */
    private static final long GRID_NANOS = 20 * MICROSECOND;

    private static final long KEEP_ALIVE_NANOS = 20 * SECOND;

    private record Route(String from, String to) {}

    private final World world;
    private final long latencyNanosMax;
    private final Map<Route, Long> blockedUntil = new HashMap<>();
    private final List<Connection> connections = new ArrayList<>();

    Network(World world, ClusterSettings settings) {
        this.world = world;
        this.latencyNanosMax = settings.capDelay(world.random.logUniform(100 * MICROSECOND, 20 * MILLISECOND));
    }

    Connection connect(SimProcess client, SimProcess server) {
        connections.removeIf(connection -> connection.client.closed && connection.server.closed);
        Connection connection = new Connection(client, server);
        connections.add(connection);
        return connection;
    }

    /** The connections to or from a host that their clients still use. */
    public List<Connection> openOn(String host) {
        return connections.stream()
                .filter(connection -> !connection.client.closed && !connection.cut)
                .filter(connection ->
                        connection.client.route.from.equals(host) || connection.client.route.to.equals(host))
                .toList();
    }

    public void block(String from, String to, long nanos) {
        Route route = new Route(from, to);
        blockedUntil.merge(route, world.now() + nanos, Math::max);
        if (nanos > KEEP_ALIVE_NANOS && world.random.chance(0.7)) {
            world.scheduler.after(
                    KEEP_ALIVE_NANOS,
                    () -> openOn(from).stream()
                            .filter(connection ->
                                    connection.client.route.equals(route) || connection.server.route.equals(route))
                            .forEach(Connection::cut));
        }
    }

    /** The kernel closes a dead process's sockets at once. After a power cut it cannot, so the peers find out late. */
    void died(SimProcess process, boolean silently) {
        for (Connection connection : connections) {
            for (End end : List.of(connection.client, connection.server)) {
                if (end.process.isSameProcess(process) && !end.closed) {
                    if (world.random.chance(0.5)) {
                        end.loseFrom(world.now() + latency());
                    }
                    end.delay(silently ? world.random.logUniform(10 * MILLISECOND, KEEP_ALIVE_NANOS) : 0);
                    end.close("the peer is gone");
                }
            }
        }
    }

    /** A thread that the scheduler keeps waiting can be as late as the network. */
    long threadNanosMax() {
        return latencyNanosMax;
    }

    long latency() {
        return world.random.logUniform(GRID_NANOS, latencyNanosMax);
    }

    public final class Connection {
        public final End client;
        public final End server;
        private boolean cut;

        private Connection(SimProcess from, SimProcess to) {
            client = new End(this, from, new Route(from.host, to.host));
            server = new End(this, to, new Route(to.host, from.host));
        }

        /**
         * Breaks the connection. Messages already sent may still arrive, even after their sender has seen the break.
         */
        public void cut() {
            cut = true;
            for (End end : List.of(client, server)) {
                long nanos = world.random.chance(0.7) ? latency() : world.random.logUniform(MILLISECOND, 5 * SECOND);
                end.sending = false;
                end.process.after(nanos, () -> end.ended("the connection broke"));
            }
        }

        @Override
        public String toString() {
            return client.route.from + " to " + client.route.to;
        }
    }

    public final class End {
        public final SimProcess process;
        private final Route route;
        private final Connection connection;
        private Consumer<String> onEnd = reason -> {};
        private long lastArrivalNanos;
        private long lostFromNanos = Long.MAX_VALUE;
        private boolean sending = true;
        private boolean closed;
        private boolean damageNext;

        private End(Connection connection, SimProcess process, Route route) {
            this.connection = connection;
            this.process = process;
            this.route = route;
        }

        private End peer() {
            return equals(connection.client) ? connection.server : connection.client;
        }

        void onEnd(Consumer<String> listener) {
            onEnd = listener;
        }

        /** Sends a message, as a task that runs in the peer's process on arrival. */
        void send(Runnable arrival) {
            if (sending && !closed) {
                long nanos = nextArrival();
                world.scheduler.at(nanos, () -> {
                    if (nanos < lostFromNanos) {
                        arrive(arrival);
                    }
                });
            }
        }

        public void close(String reason) {
            if (!closed) {
                closed = true;
                world.scheduler.at(nextArrival(), () -> arrive(() -> peer().ended(reason)));
            }
        }

        /** Holds up what is sent from now on. */
        public void delay(long nanos) {
            lastArrivalNanos = Math.max(lastArrivalNanos, world.now() + nanos);
        }

        public void damageNext() {
            damageNext = true;
        }

        boolean takeDamage() {
            boolean damage = damageNext;
            damageNext = false;
            return damage;
        }

        private void loseFrom(long nanos) {
            lostFromNanos = nanos;
        }

        private long nextArrival() {
            long nanos = Math.max(world.now(), blockedUntil.getOrDefault(route, 0L)) + latency();
            lastArrivalNanos = Math.max(lastArrivalNanos, nanos - nanos % GRID_NANOS);
            return lastArrivalNanos;
        }

        private void arrive(Runnable arrival) {
            peer().process.run(() -> {
                if (!peer().closed) {
                    arrival.run();
                }
            });
        }

        private void ended(String reason) {
            if (!closed) {
                closed = true;
                onEnd.accept(reason);
            }
        }
    }
}
