package io.stowage.e2e.kubernetes;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.stowage.e2e.fixture.Exec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** The part of a kubelet from which the API server gets containers' logs, on loopback. */
final class KubeletLogs implements AutoCloseable {
    private static final Pattern TAIL = Pattern.compile("tailLines=(\\d+)");

    private final Map<String, String> logs = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpsServer server;
    private volatile boolean silent;

    KubeletLogs(ControlPlane plane) throws IOException, GeneralSecurityException {
        Path bundle = plane.dir().resolve("kubelet.p12");
        Exec.of("openssl", "pkcs12", "-export", "-passout", "pass:test", "-out", bundle)
                .args(
                        "-in",
                        plane.dir().resolve("server.crt"),
                        "-inkey",
                        plane.dir().resolve("server.key"))
                .ok();
        char[] password = "test".toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(bundle.toFile(), password), password);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        server = HttpsServer.create(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/containerLogs/", this::answer);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        // The default is one thread, which a spare connection that the API server leaves idle would block.
        server.setExecutor(threads);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    /** The log of every container of this name. That of its run before is under NAME.previous. */
    void put(String container, String log) {
        logs.put(container, log);
    }

    /** A silent kubelet takes requests, and never answers. */
    void setSilent(boolean silent) {
        this.silent = silent;
    }

    private void answer(HttpExchange exchange) throws IOException {
        if (silent) {
            return;
        }
        String path = exchange.getRequestURI().getPath();
        String query = exchange.getRequestURI().getQuery();
        String name = path.substring(path.lastIndexOf('/') + 1) + (query.contains("previous=true") ? ".previous" : "");
        List<String> lines = logs.getOrDefault(name, "").lines().toList();
        Matcher tail = TAIL.matcher(query);
        int first = tail.find() ? Math.max(0, lines.size() - Integer.parseInt(tail.group(1))) : 0;
        try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            for (String line : lines.subList(first, lines.size())) {
                exchange.getResponseBody().write((line + "\n").getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
