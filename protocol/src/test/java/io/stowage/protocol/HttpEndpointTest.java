package io.stowage.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HttpEndpointTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @Test
    void aClientThatStopsInMidRequestHoldsUpNoProbe() throws IOException {
        try (HttpEndpoint endpoint = probes(0);
                Socket stalled = send(endpoint, "GET /livez HTTP/1.0\r\n")) {
            assertThat(get(endpoint, "/livez")).contains(" 200 ").endsWith("ok\n");
            assertThat(get(endpoint, "/readyz")).contains(" 503 ").endsWith("not yet\n");

            stalled.getOutputStream().write("\r\n".getBytes(UTF_8));
            assertThat(stalled.getInputStream()).asString(UTF_8).endsWith("ok\n");
        }
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (HttpEndpoint first = probes(0)) {
            assertThatThrownBy(() -> probes(first.port()).close())
                    .hasMessageContainingAll("cannot listen for probes", ":" + first.port());
        }
    }

    private static HttpEndpoint probes(int port) throws IOException {
        return HttpEndpoint.forProbes(
                new InetSocketAddress(LOOPBACK, port),
                Map.of(
                        "/livez", exchange -> HttpEndpoint.probe(exchange, ""),
                        "/readyz", exchange -> HttpEndpoint.probe(exchange, "not yet")));
    }

    private static String get(HttpEndpoint endpoint, String path) throws IOException {
        try (Socket socket = send(endpoint, "GET " + path + " HTTP/1.0\r\n\r\n")) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static Socket send(HttpEndpoint endpoint, String text) throws IOException {
        Socket socket = new Socket(LOOPBACK, endpoint.port());
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }
}
