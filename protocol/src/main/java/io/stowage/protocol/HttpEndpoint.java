package io.stowage.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A port for probes or metrics. Any pod can reach it, so all of it is bounded, and no client holds up another. */
public final class HttpEndpoint implements AutoCloseable {
    private static final int BACKLOG = 16;
    private static final int COSTLY_ANSWERS_MAX = 2;
    private static final int TURN_TIMEOUT_SECONDS = 5;
    private static final Map<String, String> SERVER_LIMITS = Map.of(
            "jdk.httpserver.maxConnections", "64",
            "sun.net.httpserver.maxReqHeaderSize", "16384",
            "sun.net.httpserver.maxReqTime", "20",
            "sun.net.httpserver.maxRspTime", "30");

    private final HttpServer server;

    private HttpEndpoint(HttpServer server) {
        this.server = server;
    }

    /** For answers that cost next to nothing, and so never wait. */
    public static HttpEndpoint forProbes(InetSocketAddress listen, Map<String, HttpHandler> handlers)
            throws IOException {
        return serve(listen, "probes", handlers, new Semaphore(Integer.MAX_VALUE));
    }

    /** For costly answers, which take turns. */
    public static HttpEndpoint forMetrics(InetSocketAddress listen, Map<String, HttpHandler> handlers)
            throws IOException {
        return serve(listen, "metrics", handlers, new Semaphore(COSTLY_ANSWERS_MAX, true));
    }

    private static HttpEndpoint serve(
            InetSocketAddress listen, String what, Map<String, HttpHandler> handlers, Semaphore turns)
            throws IOException {
        SERVER_LIMITS.forEach(System.getProperties()::putIfAbsent);
        HttpServer server;
        try {
            server = HttpServer.create(listen, BACKLOG);
        } catch (IOException e) {
            throw new IOException("cannot listen for " + what + " on " + listen + ": " + e.getMessage(), e);
        }
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        handlers.forEach((path, handler) -> server.createContext(path, exchange -> {
            try (exchange) {
                handleInTurn(exchange, handler, turns);
            }
        }));
        server.start();
        return new HttpEndpoint(server);
    }

    private static void handleInTurn(HttpExchange exchange, HttpHandler handler, Semaphore turns) throws IOException {
        try {
            if (!turns.tryAcquire(TURN_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
                answer(exchange, 503, "too many requests at once");
                return;
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return;
        }
        try {
            handler.handle(exchange);
        } finally {
            turns.release();
        }
    }

    /** Passes the probe if the obstacle is empty, and else fails it with that text. */
    public static void probe(HttpExchange exchange, String obstacle) throws IOException {
        answer(exchange, obstacle.isEmpty() ? 200 : 503, obstacle.isEmpty() ? "ok" : obstacle);
    }

    public static void answer(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = (text + "\n").getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
