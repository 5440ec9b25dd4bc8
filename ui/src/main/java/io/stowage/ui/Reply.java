package io.stowage.ui;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** An answer to a request. */
final class Reply {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The page may load only its own files, and no text can become markup or script. */
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:;"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
            "Cross-Origin-Opener-Policy",
            "same-origin",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "Referrer-Policy",
            "no-referrer",
            "X-Content-Type-Options",
            "nosniff",
            "Cache-Control",
            "no-store");

    private final int status;
    private final String type;
    private final String body;

    Reply(int status, String type, String body) {
        this.status = status;
        this.type = type;
        this.body = body;
    }

    static Reply json(int status, Object value) {
        try {
            return new Reply(status, "application/json", JSON.writeValueAsString(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Reply error(int status, String message) {
        return json(status, Map.of("error", message));
    }

    static Reply error(UserError error) {
        int status = switch (error.kind()) {
            case INVALID -> HttpURLConnection.HTTP_BAD_REQUEST;
            case NOT_FOUND -> HttpURLConnection.HTTP_NOT_FOUND;
            case CONFLICT -> HttpURLConnection.HTTP_CONFLICT;
            case UNAVAILABLE -> HttpURLConnection.HTTP_UNAVAILABLE;
            case TIMED_OUT -> HttpURLConnection.HTTP_GATEWAY_TIMEOUT;
            case FAILED -> HttpURLConnection.HTTP_INTERNAL_ERROR;
        };
        return error(status, UserError.describe(error));
    }

    void send(HttpExchange exchange) throws IOException {
        HEADERS.forEach(exchange.getResponseHeaders()::set);
        exchange.getResponseHeaders().set("Content-Type", type + "; charset=utf-8");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
            return;
        }
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
    }
}
