package io.stowage.e2e.disks;

import io.stowage.e2e.fixture.Exec;
import io.stowage.e2e.fixture.Guest;
import java.nio.file.Path;
import org.awaitility.Awaitility;

/** An agent in the guest, as a node of the host's cluster. */
final class GuestAgent {
    static final String NODE = "guest";

    private final Guest guest;
    private final int gatewayPort;
    private int starts;
    private String pid = "";

    GuestAgent(Guest guest, int gatewayPort) {
        this.guest = guest;
        this.gatewayPort = gatewayPort;
        guest.installStowage("/opt");
    }

    /** An earlier one may linger. */
    void start() {
        starts++;
        pid = guest.script(
                """
                mkdir -p -m 700 /var/agent /dev/shm/agent
                setsid /jdk/bin/java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xmx256m \
                  -XX:SharedArchiveFile=/opt/stowage.jsa --enable-native-access=ALL-UNNAMED \
                  --sun-misc-unsafe-memory-access=allow -jar /opt/stowage.jar agent --node $1 \
                  --gateway 127.0.0.1:$2 --state-dir /var/agent --scratch-dir /dev/shm/agent \
                  --replication-listen 0.0.0.0:$3 --advertise 127.0.0.1:$3 </dev/null &>/share/$4 &
                echo $!
                """, NODE, gatewayPort, guest.forwardedPort(), logFile().getFileName());
        Awaitility.await()
                .atMost(Guest.LONG_TIMEOUT)
                .until(() -> log().contains("agent of " + NODE) || log().contains("error: "));
        if (log().contains("error: ")) {
            throw new AssertionError(log());
        }
    }

    /** Waits for its first thread, which is all of it that can end while a disk hangs. */
    void end(String signal) {
        guest.script("kill -$1 $2; while grep -qs '^State:.[^Z]' /proc/$2/status; do sleep 0.5; done", signal, pid);
    }

    String pid() {
        return pid;
    }

    /** Of the last start. */
    String log() {
        return logFile().toFile().exists() ? Exec.read(logFile()) : "";
    }

    private Path logFile() {
        return guest.share().resolve("agent-" + starts + ".log");
    }
}
