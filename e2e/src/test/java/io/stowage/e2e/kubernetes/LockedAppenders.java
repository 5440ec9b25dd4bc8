package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.KubeletCluster.PATIENCE;
import static io.stowage.e2e.kubernetes.KubeletCluster.slowly;
import static org.assertj.core.api.Assertions.assertThat;

import io.stowage.e2e.fixture.Exec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A pod on each guest appends lines to one file of a shared claim. A line starts with the number of lines before it, which
 * its writer counts under the lock, a second before it writes. So a lock that was lost shows as a wrong number.
 */
final class LockedAppenders {
    static final String CLAIM = "shared";

    /** It reports through its guest's shared folder, which no fault touches, and rests while that has a file "rest". */
    private static final String POD = """
        apiVersion: v1
        kind: Pod
        metadata: {name: NODE}
        spec:
          nodeName: NODE
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers:
            - name: appender
              image: stowage:0.2.0
              command:
                - bash
                - -ec
                - |
                  exec 2>>/share/errors
                  for ((line = 1; ; line++)); do
                    while [[ -e /share/rest ]]; do touch /share/resting; sleep 1; done
                    exec 9>>/data/log
                    until flock --nonblock --conflict-exit-code 9 9; do (($? == 9)); sleep 0.3; done
                    before=$(wc -l </data/log)
                    sleep 1
                    echo "$before NODE $line" >&9
                    flock --unlock 9
                    exec 9>&-
                    echo "NODE $line" >>/share/appended
                    sleep 1
                  done
              volumeMounts: [{name: data, mountPath: /data}, {name: share, mountPath: /share}]
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: shared}}
            - {name: share, hostPath: {path: /share}}
        """;

    private final KubeletCluster cluster;

    LockedAppenders(KubeletCluster cluster) {
        this.cluster = cluster;
        cluster.guestNames().forEach(node -> cluster.plane().apply(POD.replace("NODE", node)));
    }

    void awaitLines(String... nodes) {
        for (String node : nodes) {
            int wanted = appended(node).size() + 3;
            slowly("lines from " + node).until(() -> {
                assertThat(read(node, "errors")).as("errors on " + node).isEmpty();
                return appended(node).size() >= wanted;
            });
        }
    }

    /** Returns once the pod holds no lock and no file. */
    void rest(String node) throws IOException {
        Files.createFile(cluster.guest(node).share().resolve("rest"));
        slowly(node + " to rest")
                .until(() -> Files.exists(cluster.guest(node).share().resolve("resting")));
    }

    /** Reads the file on that node, and returns its number of lines. */
    int check(String node) {
        List<String> acknowledged = cluster.guestNames().stream()
                .flatMap(each -> appended(each).stream())
                .toList();
        List<String> lines = cluster.plane()
                .kubectl("exec", node, "--", "flock", "/data/log", "cat", "/data/log")
                .timeout(PATIENCE)
                .ok()
                .lines()
                .toList();
        assertThat(lines)
                .map(line -> Integer.valueOf(line.split(" ", 2)[0]))
                .isEqualTo(IntStream.range(0, lines.size()).boxed().toList());
        assertThat(lines)
                .map(line -> line.split(" ", 2)[1])
                .doesNotHaveDuplicates()
                .containsAll(acknowledged);
        cluster.guestNames()
                .forEach(each ->
                        assertThat(read(each, "errors")).as("errors on " + each).isEmpty());
        return lines.size();
    }

    private List<String> appended(String node) {
        String text = read(node, "appended");
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    private String read(String node, String name) {
        Path file = cluster.guest(node).share().resolve(name);
        return Files.exists(file) ? Exec.read(file) : "";
    }
}
