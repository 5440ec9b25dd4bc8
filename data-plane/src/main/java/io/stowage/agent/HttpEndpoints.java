package io.stowage.agent;

import static io.stowage.protocol.HttpEndpoint.answer;
import static io.stowage.protocol.HttpEndpoint.probe;

import com.sun.net.httpserver.HttpExchange;
import io.stowage.agent.transport.PathResult;
import io.stowage.metrics.Exposition;
import io.stowage.protocol.HttpEndpoint;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** Serves {@link AgentHealth} over HTTP: the probes, the metrics, and the checks of {@code stowage doctor}. */
final class HttpEndpoints {
    private final AgentHealth health;
    private final PathSurvey paths;

    HttpEndpoints(AgentHealth health, PathSurvey paths) {
        this.health = health;
        this.paths = paths;
    }

    /** The agent is live while its loops turn, whatever the control plane does. */
    AutoCloseable serveHealth(InetSocketAddress listen) throws IOException {
        return HttpEndpoint.forProbes(
                listen,
                Map.of(
                        "/livez", exchange -> probe(exchange, health.notLiveReason()),
                        "/readyz", exchange -> probe(exchange, health.notReadyReason())));
    }

    AutoCloseable serveMetrics(InetSocketAddress listen) throws IOException {
        return HttpEndpoint.forMetrics(
                listen, Map.of("/metrics", this::metrics, "/checks", this::checks, "/paths", this::paths));
    }

    private void metrics(HttpExchange exchange) throws IOException {
        Optional<Exposition> metrics = health.metrics();
        if (metrics.isEmpty()) {
            answer(exchange, 503, AgentHealth.STALLED);
            return;
        }
        boolean gzip = Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Accept-Encoding"), "")
                .contains("gzip");
        exchange.getResponseHeaders().set("Content-Type", Exposition.CONTENT_TYPE);
        if (gzip) {
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
        }
        exchange.sendResponseHeaders(200, 0);
        try (OutputStream body = gzip ? new GZIPOutputStream(exchange.getResponseBody()) : exchange.getResponseBody()) {
            metrics.get().writeTo(body);
        }
    }

    private void paths(HttpExchange exchange) throws IOException {
        List<PathResult> results;
        try {
            results = paths.run();
        } catch (IOException e) {
            answer(exchange, 503, String.valueOf(e.getMessage()));
            return;
        }
        answer(exchange, 200, results.stream().map(PathResult::toLine).collect(Collectors.joining("\n")));
    }

    private void checks(HttpExchange exchange) throws IOException {
        List<Check> checks = health.checks();
        answer(exchange, 200, checks.stream().map(Check::toLine).collect(Collectors.joining("\n")));
    }
}
