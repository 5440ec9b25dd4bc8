package io.stowage.e2e.csi;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Offers a Unix socket at a port of the loopback, which is all that the guest can reach. */
final class SocketRelay implements AutoCloseable {
    private final ServerSocketChannel listener = ServerSocketChannel.open();
    /** The path of a socket is limited to about 100 bytes. */
    private final Path shortcut =
            Files.createTempDirectory(Path.of("/tmp"), "relay").resolve("socket");

    private final Set<SocketChannel> clients = ConcurrentHashMap.newKeySet();

    SocketRelay(Path socket) throws IOException {
        Files.createSymbolicLink(shortcut, socket.toAbsolutePath());
        listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        Thread.startVirtualThread(this::accept);
    }

    int port() {
        return listener.socket().getLocalPort();
    }

    /** Ends all connections, and leads new ones to another socket. */
    void redirect(Path socket) throws IOException {
        Files.delete(shortcut);
        Files.createSymbolicLink(shortcut, socket.toAbsolutePath());
        for (SocketChannel client : clients) {
            client.close();
        }
    }

    private void accept() {
        try {
            while (true) {
                SocketChannel client = listener.accept();
                Thread.startVirtualThread(() -> serve(client));
            }
        } catch (IOException _) {
            // Closed.
        }
    }

    private void serve(SocketChannel client) {
        clients.add(client);
        try (client;
                SocketChannel server = SocketChannel.open(UnixDomainSocketAddress.of(shortcut))) {
            Thread.startVirtualThread(() -> copy(client, server));
            copy(server, client);
        } catch (IOException _) {
            // Nothing listens, which the client learns from the end of its connection.
        } finally {
            clients.remove(client);
        }
    }

    private static void copy(SocketChannel from, SocketChannel to) {
        ByteBuffer buffer = ByteBuffer.allocate(16 << 10);
        try (to) {
            while (from.read(buffer.clear()) >= 0) {
                to.write(buffer.flip());
            }
        } catch (IOException _) {
            // Either side has gone.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        Files.delete(shortcut);
        Files.delete(shortcut.getParent());
    }
}
