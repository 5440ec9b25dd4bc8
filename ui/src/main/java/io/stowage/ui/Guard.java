package io.stowage.ui;

import com.sun.net.httpserver.Headers;
import io.stowage.ui.view.Query;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Decides who gets an answer. Every user of the machine can reach a loopback port, and so can every site that is open
 * in the browser. The token is never a cookie, since a browser would send that to the host's other ports too.
 */
final class Guard {
    private static final int TOKEN_BYTES = 32;

    /** With any port, so that a tunnel may use another. A site that points its own name at loopback does not match. */
    private static final Pattern LOOPBACK_HOST = Pattern.compile("(127\\.0\\.0\\.1|localhost|\\[::1])(:[0-9]{1,5})?");

    private final String token;

    Guard() {
        byte[] random = new byte[TOKEN_BYTES];
        new SecureRandom().nextBytes(random);
        token = HexFormat.of().formatHex(random);
    }

    String token() {
        return token;
    }

    Optional<Reply> refusal(Headers headers, Query query) {
        String host = Objects.requireNonNullElse(headers.getFirst("Host"), "");
        if (!LOOPBACK_HOST.matcher(host).matches()) {
            return Optional.of(
                    Reply.error(HttpURLConnection.HTTP_FORBIDDEN, "this page answers only as 127.0.0.1 or localhost"));
        }
        String origin = headers.getFirst("Origin");
        if (origin != null && !origin.equals("http://" + host)) {
            return Optional.of(Reply.error(HttpURLConnection.HTTP_FORBIDDEN, "this page does not answer other sites"));
        }
        if (same(query.text("token"), token)
                || same(Objects.requireNonNullElse(headers.getFirst("Authorization"), ""), "Bearer " + token)) {
            return Optional.empty();
        }
        return Optional.of(Reply.error(
                HttpURLConnection.HTTP_UNAUTHORIZED,
                "the token is missing or out of date; open the URL that 'stowage ui' printed"));
    }

    /** Takes the same time wherever the texts differ. */
    private static boolean same(String given, String expected) {
        return MessageDigest.isEqual(given.getBytes(StandardCharsets.UTF_8), expected.getBytes(StandardCharsets.UTF_8));
    }
}
