package io.stowage.cli.server;

import com.sun.net.httpserver.HttpExchange;
import io.stowage.admin.UserError;
import io.stowage.operator.metrics.ResourceMetrics;
import io.stowage.protocol.HttpEndpoint;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.StoreException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The control plane's endpoint for Prometheus. */
public final class MetricsOption {
    @Option(
            names = "--metrics-listen",
            paramLabel = "HOST:PORT",
            description = "Where to answer /metrics. Default: nowhere.")
    @Nullable
    String listen;

    /**
     * Serves until the process ends. Only the leader's page has content, so that Prometheus does not see each series
     * twice.
     */
    public void serve(ResourceStore store, BooleanSupplier leading) {
        if (listen == null) {
            return;
        }
        ResourceMetrics metrics = new ResourceMetrics(store, InstantSource.system());
        try {
            HttpEndpoint.forMetrics(
                    Addresses.resolveOrLoopback("--metrics-listen", listen),
                    Map.of("/metrics", exchange -> answer(exchange, metrics, leading.getAsBoolean())));
        } catch (IOException e) {
            throw new UserError(UserError.describe(e), e);
        }
    }

    private static void answer(HttpExchange exchange, ResourceMetrics metrics, boolean leading) throws IOException {
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        try {
            if (leading) {
                metrics.write(page);
            }
        } catch (StoreException e) {
            HttpEndpoint.answer(exchange, 503, UserError.describe(e));
            return;
        }
        exchange.getResponseHeaders().set("Content-Type", ResourceMetrics.CONTENT_TYPE);
        exchange.sendResponseHeaders(200, page.size() == 0 ? -1 : page.size());
        page.writeTo(exchange.getResponseBody());
    }
}
