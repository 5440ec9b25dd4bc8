package io.stowage.e2e.csi;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.stowage.csi.v1.NodeGetInfoRequest;
import io.stowage.csi.v1.NodeGrpc;
import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import org.awaitility.Awaitility;

/**
 * The node plugin in the guest. As in its container, it has mounts, iSCSI programs and node records of its own. Its
 * agent runs on the host, where a JVM is not emulated.
 */
final class GuestPlugin implements AutoCloseable {
    static final String KUBELET_DIR = "/var/lib/kubelet";

    /** With the node's own settings, an absence of the agent would end in I/O errors within seconds. */
    private static final String START = """
            node=$1 agent_port=$2 csi_port=$3 kubelet=$4
            cat >/etc/iscsi/iscsid.conf <<CONF
            node.startup = automatic
            node.session.timeo.replacement_timeout = 1
            node.session.reopen_max = 1
            CONF
            mkdir -p $kubelet /run/stowage
            mount --bind $kubelet $kubelet
            cp /usr/sbin/iscsi{adm,d} /opt/image
            relay() { systemd-run -q --socket-property=ListenStream=$1 /lib/systemd/systemd-socket-proxyd $2; }
            relay /run/stowage/agent.sock 127.0.0.1:$agent_port
            relay $csi_port $kubelet/plugins/csi.stowage.io/csi.sock
            # In a file, since systemd garbles an inline script when it reloads its units.
            echo 'mount --make-slave /; mount -t tmpfs image /etc/iscsi; exec "$@"' >/opt/image/enter
            systemd-run -q --unit=plugin -E PATH=/opt/image:$PATH -p StandardOutput=append:/share/plugin.log \
              unshare --mount --propagation=unchanged sh -e /opt/image/enter \
              /jdk/bin/java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xmx128m \
              -XX:SharedArchiveFile=/opt/image/stowage.jsa \
              --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -jar /opt/image/stowage.jar \
              csi-node --node=$node --kubelet-dir=$kubelet --unstage-patience=5s --trim-interval=10s
            """;

    private static final String AWAIT_SOCKET = """
            until [[ -S $1/plugins_registry/csi.stowage.io-reg.sock ]]; do
              systemctl -q is-active plugin || { cat /share/plugin.log >&2; exit 1; }
              sleep 2
            done
            """;

    private final Guest guest;
    private final String node;
    private final ManagedChannel channel;

    GuestPlugin(Guest guest, String node, int agentPort) {
        this.guest = guest;
        this.node = node;
        guest.installStowage("/opt/image");
        guest.longScript(START, node, agentPort, guest.forwardedPort(), KUBELET_DIR);
        channel = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", guest.forwardedPort(), InsecureChannelCredentials.create())
                .build();
        awaitAnswer();
    }

    /** As a container runtime does: every process of its cgroup. */
    void kill() {
        guest.script("systemctl kill --signal=KILL plugin; while systemctl -q is-active plugin; do sleep 0.2; done");
    }

    void restart() {
        guest.script("rm -f $1/plugins_registry/*; systemctl restart plugin", KUBELET_DIR);
        awaitAnswer();
    }

    private void awaitAnswer() {
        guest.longScript(AWAIT_SOCKET, KUBELET_DIR);
        Awaitility.await()
                .atMost(Guest.LONG_TIMEOUT)
                .ignoreExceptions()
                .until(() -> calls().nodeGetInfo(NodeGetInfoRequest.getDefaultInstance())
                        .getNodeId()
                        .equals(node));
    }

    NodeGrpc.NodeBlockingStub calls() {
        return NodeGrpc.newBlockingStub(channel).withDeadlineAfter(Guest.STEP_TIMEOUT);
    }

    String log() {
        return Exec.read(guest.share().resolve("plugin.log"));
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
