package io.stowage.agent;

import io.netty.util.NetUtil;
import io.stowage.loop.Loop;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps the control plane told of the node's IP addresses. Which of them an NFS server sees depends on the network plugin
 * and on where the server runs, and a plugin adds some only with the node's first pod.
 */
final class InterfaceAddresses {
    private static final Duration PERIOD = Duration.ofSeconds(10);
    private static final int ADDRESSES_MAX = 32;

    /** kube-proxy with IPVS, and kube-router, give these interfaces the address of every Service. */
    private static final List<String> SERVICES = List.of("kube-ipvs0", "kube-dummy-if");

    private InterfaceAddresses() {}

    static void follow(Loop loop, Consumer<List<String>> listener) {
        loop.offload(InterfaceAddresses::read, addresses -> {
            if (!addresses.isEmpty()) {
                listener.accept(addresses);
            }
            loop.schedule(PERIOD, () -> follow(loop, listener));
        });
    }

    /** IPv4 comes first, since a node may have many temporary IPv6 addresses. */
    static List<String> read() {
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(each -> !SERVICES.contains(each.getName()))
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
                    .map(NetUtil::toAddressString)
                    .distinct()
                    .sorted(Comparator.comparing((String address) -> address.contains(":"))
                            .thenComparing(Comparator.naturalOrder()))
                    .limit(ADDRESSES_MAX)
                    .toList();
        } catch (SocketException _) {
            return List.of();
        }
    }
}
