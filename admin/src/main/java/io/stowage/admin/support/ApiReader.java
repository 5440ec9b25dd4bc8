package io.stowage.admin.support;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.stowage.resources.kubernetes.KubernetesApi;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Reads from the API server with limits on size and time. The client's own methods would hold any answer whole. */
record ApiReader(KubernetesClient client) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration BODY_TIMEOUT = Duration.ofSeconds(60);
    private static final int JSON_BYTES_MAX = 64 << 20;

    /** The API server answered, but with an error. */
    static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;
        private final int status;

        Refusal(int status, String message) {
            super(message);
            this.status = status;
        }

        int status() {
            return status;
        }
    }

    interface Visitor {
        void visit(JsonNode object) throws IOException;
    }

    /** A further parameter of a request. */
    static String query(String name, String value) {
        return "&" + name + "=" + URLEncoder.encode(value, StandardCharsets.UTF_8);
    }

    /** Visits a list's objects, page by page. The selectors are made by {@link #query}. */
    void list(String path, String selectors, Visitor visitor) throws IOException {
        String next = "";
        do {
            JsonNode page = json(path + "?limit=" + KubernetesApi.PAGE_ITEMS + selectors + query("continue", next));
            // The items of Kubernetes' own lists don't say what they are.
            String kind = page.path("kind").asText().replaceFirst("List$", "");
            for (JsonNode item : page.path("items")) {
                ObjectNode object = JSON.createObjectNode()
                        .put("apiVersion", page.path("apiVersion").asText());
                visitor.visit(object.put("kind", kind).setAll((ObjectNode) item));
            }
            next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
    }

    JsonNode json(String path) throws IOException {
        Excerpt body = Excerpt.beginning(JSON_BYTES_MAX);
        read(path, body);
        Excerpt.Kept answer = body.kept();
        if (answer.cut()) {
            throw new IOException("an answer of the API server is longer than " + (JSON_BYTES_MAX >> 20) + " MiB");
        }
        try {
            return JSON.readTree(answer.text());
        } catch (JsonProcessingException e) {
            // Its message would quote the answer.
            throw new IOException("an answer of the API server is not JSON", e);
        }
    }

    void read(String path, Excerpt into) throws IOException {
        HttpClient http = client.getHttpClient();
        CompletableFuture<Boolean> enough = new CompletableFuture<>();
        CompletableFuture<HttpResponse<AsyncBody>> answer = http.consumeBytes(
                http.newHttpRequestBuilder()
                        .uri(URLUtils.join(client.getMasterUrl().toString(), path))
                        .build(),
                (buffers, body) -> {
                    if (addAll(buffers, into)) {
                        body.consume();
                    } else {
                        enough.complete(true);
                    }
                });
        HttpResponse<AsyncBody> response = waitFor(answer, ANSWER_TIMEOUT);
        try {
            response.body().consume();
            waitFor(CompletableFuture.anyOf(response.body().done(), enough), BODY_TIMEOUT);
        } finally {
            if (!response.body().done().isDone()) {
                response.body().cancel();
            }
        }
        if (!response.isSuccessful()) {
            throw new Refusal(
                    response.code(), reason(response.code(), into.kept().text()));
        }
    }

    private static boolean addAll(List<ByteBuffer> buffers, Excerpt into) {
        boolean more = true;
        for (ByteBuffer buffer : buffers) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.get(bytes);
            more = into.add(bytes);
        }
        return more;
    }

    private static String reason(int status, String body) {
        String fallback = "the API server answered with the HTTP status " + status;
        try {
            return JSON.readTree(body).path("message").asText(fallback);
        } catch (JsonProcessingException _) {
            return fallback;
        }
    }

    private static <T> T waitFor(Future<T> future, Duration timeout) throws IOException {
        try {
            return future.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw new IOException(KubernetesApi.rootMessage(e), e);
        } catch (TimeoutException e) {
            throw new IOException("no answer within " + timeout.toSeconds() + " s", e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        } finally {
            future.cancel(true);
        }
    }
}
