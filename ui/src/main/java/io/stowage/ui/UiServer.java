package io.stowage.ui;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import io.stowage.ui.live.Failures;
import io.stowage.ui.view.Query;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Serves the page and its API on loopback. */
public final class UiServer implements AutoCloseable {
    private static final int BACKLOG = 64;

    /** The JDK's server takes its limits only from properties. Times are in seconds. */
    private static final Map<String, String> SERVER_LIMITS = Map.of(
            "jdk.httpserver.maxConnections", "256",
            "sun.net.httpserver.maxReqHeaderSize", "65536",
            "sun.net.httpserver.maxReqTime", "20",
            "sun.net.httpserver.maxRspTime", "120",
            "sun.net.httpserver.nodelay", "true");

    private final Guard guard = new Guard();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final Map<String, Reply> files;
    private final Api api;
    private final HttpServer server;

    private UiServer(UiSettings settings, Supplier<Cluster> source) throws IOException {
        files = PageFiles.load(guard.token());
        api = new Api(settings, source);
        SERVER_LIMITS.forEach(System.getProperties()::putIfAbsent);
        try {
            server = HttpServer.create(
                    new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), settings.port()), BACKLOG);
        } catch (IOException e) {
            throw new UserError(
                    ErrorKind.CONFLICT,
                    "cannot listen on port " + settings.port() + ": " + UserError.describe(e)
                            + "; choose another with --port",
                    e);
        }
    }

    /**
     * Returns once it listens.
     *
     * @param source gives the cluster, and the same object for as long as that is good. It may throw a
     *     {@link UserError}. The caller closes the cluster
     */
    public static UiServer start(UiSettings settings, Supplier<Cluster> source) throws IOException {
        UiServer started = new UiServer(settings, source);
        started.server.createContext("/", started::handle);
        started.server.setExecutor(started.threads);
        started.server.start();
        return started;
    }

    /** With the token, so whoever has it has the user's rights. */
    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/?token=" + guard.token();
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply;
            try {
                reply = answer(exchange);
            } catch (IOException | RuntimeException e) {
                reply = Reply.error(Failures.explain(e));
            }
            reply.send(exchange);
        }
    }

    private Reply answer(HttpExchange exchange) throws IOException {
        Query query = Query.parse(exchange.getRequestURI().getRawQuery());
        Optional<Reply> refusal = guard.refusal(exchange.getRequestHeaders(), query);
        if (refusal.isPresent()) {
            return refusal.get();
        }
        String path = exchange.getRequestURI().getPath();
        boolean reads = List.of("GET", "HEAD").contains(exchange.getRequestMethod());
        boolean ofApi = path.startsWith(Api.PREFIX);
        if (reads) {
            return ofApi
                    ? api.get(path.substring(Api.PREFIX.length()), query)
                    : files.getOrDefault(path, Reply.error(HttpURLConnection.HTTP_NOT_FOUND, "there is no such page"));
        }
        return ofApi && exchange.getRequestMethod().equals("POST")
                ? api.post(path.substring(Api.PREFIX.length()), exchange.getRequestBody())
                : Reply.error(HttpURLConnection.HTTP_BAD_METHOD, "use GET to read, and POST for an action");
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
