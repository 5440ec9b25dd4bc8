package io.stowage.e2e.backup;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** Stands before a server on loopback. It counts what is sent, and can hold a job in the middle for a fault to hit. It also serves as an HTTP proxy. */
final class Relay implements AutoCloseable {
    private static final int REQUEST_LINE_BYTES = 400;

    /** In reads of up to 64 KiB. It stands for TCP's window, of at most 6 MiB on Linux. */
    private static final int READS_IN_FLIGHT_MAX = 96;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Piece(byte[] bytes, long dueNanos) {}

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final int serverPort;
    private final Duration oneWay;
    final Set<String> requests = ConcurrentHashMap.newKeySet();
    private final AtomicLong sent = new AtomicLong();
    private volatile Trap trap = new Trap("", 0);

    /** Lets so many requests of one kind pass, and holds the rest of that kind. Closing it drops those. */
    static final class Trap implements AutoCloseable {
        private final Pattern request;
        private final AtomicInteger allowance;
        private final CompletableFuture<Boolean> sprung = new CompletableFuture<>();
        private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

        Trap(String request, int allowance) {
            this.request = Pattern.compile(request + " HTTP/1.1");
            this.allowance = new AtomicInteger(allowance);
        }

        void await() {
            Awaitility.await("a request " + request)
                    .atMost(Duration.ofMinutes(3))
                    .until(sprung::isDone);
        }

        private boolean drops(String start) {
            if (closed.isDone() || !request.matcher(start).lookingAt() || allowance.getAndDecrement() > 0) {
                return false;
            }
            sprung.complete(true);
            return closed.join();
        }

        @Override
        public void close() {
            closed.complete(true);
        }
    }

    Relay(int serverPort) throws IOException {
        this(serverPort, Duration.ZERO);
    }

    Relay(int serverPort, Duration roundTrip) throws IOException {
        this.oneWay = roundTrip.dividedBy(2);
        this.serverPort = serverPort;
        trap.close();
        Thread.ofVirtual().start(this::accept);
    }

    String endpoint() {
        return "http://127.0.0.1:" + port();
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Towards the server, with headers. */
    long sentBytes() {
        return sent.get();
    }

    Trap hold(String request, int allowance) {
        Trap next = new Trap(request, allowance);
        trap = next;
        return next;
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                Thread.ofVirtual().start(() -> serve(client));
            }
        } catch (IOException _) {
            // The relay is closed.
        }
    }

    private void serve(Socket client) {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            Thread.ofVirtual().start(() -> pump(server, client, _ -> true));
            pump(client, server, bytes -> passes(bytes, client));
        } catch (IOException _) {
            // The server is down, and the client learns it from the close.
        }
    }

    private interface Filter {
        boolean passes(byte[] bytes) throws IOException;
    }

    private boolean passes(byte[] bytes, Socket client) throws IOException {
        String start = new String(bytes, 0, Math.min(bytes.length, REQUEST_LINE_BYTES), StandardCharsets.ISO_8859_1);
        if (trap.drops(start)) {
            throw new IOException("dropped");
        }
        if (start.startsWith("GET ") || start.startsWith("CONNECT ")) {
            requests.add(start.lines().findFirst().orElseThrow());
        }
        if (start.startsWith("CONNECT ")) {
            client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(StandardCharsets.ISO_8859_1));
            return false;
        }
        sent.addAndGet(bytes.length);
        return true;
    }

    /** Closes both sockets when either ends. */
    private void pump(Socket from, Socket to, Filter filter) {
        BlockingQueue<Piece> inFlight = new ArrayBlockingQueue<>(READS_IN_FLIGHT_MAX);
        Thread reader = Thread.currentThread();
        Thread writer = Thread.ofVirtual().start(() -> {
            try (from;
                    to) {
                for (Piece piece = inFlight.take(); piece.bytes.length > 0; piece = inFlight.take()) {
                    TimeUnit.NANOSECONDS.sleep(piece.dueNanos - System.nanoTime());
                    to.getOutputStream().write(piece.bytes);
                }
            } catch (IOException | InterruptedException _) {
                reader.interrupt();
            }
        });
        try {
            byte[] buffer = new byte[64 << 10];
            for (int length = from.getInputStream().read(buffer);
                    length > 0;
                    length = from.getInputStream().read(buffer)) {
                byte[] bytes = Arrays.copyOf(buffer, length);
                if (filter.passes(bytes)) {
                    inFlight.put(new Piece(bytes, System.nanoTime() + oneWay.toNanos()));
                }
            }
            inFlight.put(new Piece(new byte[0], 0));
            writer.join();
        } catch (IOException | InterruptedException _) {
            writer.interrupt();
        }
    }

    @Override
    public void close() throws IOException {
        trap.close();
        listener.close();
    }
}
