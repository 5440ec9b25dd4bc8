package io.stowage.e2e.kubernetes;

import static io.stowage.e2e.kubernetes.KubeletCluster.slowly;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/**
 * A StatefulSet that copies random data to a claim of three replicas, and flushes each block. It reports through its
 * guest's shared folder, which no power cut touches: {@code found} is what the volume held when the pod started, and
 * {@code flushed} gets each block once it is flushed and has been read back from the volume.
 */
final class CheckedWriter {
    static final String POD = "writer-0";
    static final String CLAIM = "data-" + POD;

    private static final int BLOCK_BYTES = 8192;
    private static final int PROGRESS_BLOCKS = 10;
    private static final String MANIFEST = """
            apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: writer}
            spec:
              selector: {matchLabels: {app: writer}}
              volumeClaimTemplates:
                - metadata: {name: data}
                  spec:
                    storageClassName: stowage-3
                    accessModes: [ReadWriteOnce]
                    resources: {requests: {storage: 128Mi}}
              template:
                metadata: {labels: {app: writer}}
                spec:
                  containers:
                    - name: writer
                      image: localhost/busybox:1
                      command:
                        - sh
                        - -ec
                        - |
                          trap exit TERM
                          block() { dd bs=BLOCK skip=$n seek=$n count=1 status=none "$@"; }
                          touch /data/copy
                          sync /data
                          cp /data/copy /share/found
                          n=$(expr $(stat -c %s /data/copy) / BLOCK || true)
                          while sleep 0.5; do
                            block if=/share/source of=/data/copy conv=notrunc,fsync
                            block if=/data/copy iflag=direct of=/share/flushed conv=notrunc
                            let n+=1
                          done
                      volumeMounts: [{name: data, mountPath: /data}, {name: share, mountPath: /share}]
                  volumes: [{name: share, hostPath: {path: /share}}]
            """.replace("BLOCK", Integer.toString(BLOCK_BYTES));

    private final KubeletCluster cluster;
    /** Lasts for more than an hour. */
    private final byte[] source = new byte[8192 * BLOCK_BYTES];

    CheckedWriter(KubeletCluster cluster) throws IOException {
        this.cluster = cluster;
        new Random(1).nextBytes(source);
        for (String node : cluster.guestNames()) {
            Files.write(file(node, "source"), source);
        }
        cluster.plane().apply(MANIFEST);
    }

    Pod pod() {
        return cluster.plane()
                .client()
                .pods()
                .inNamespace("default")
                .withName(POD)
                .require();
    }

    /** Waits until the pod has flushed some more blocks on that node. */
    void awaitWrites(String node) {
        slowly("the writer to start on " + node).until(() -> flushedBytes(node) > 0);
        long wanted = flushedBytes(node) + PROGRESS_BLOCKS * BLOCK_BYTES;
        slowly("writes on " + node).until(() -> flushedBytes(node) >= wanted);
    }

    long flushedBytes(String node) {
        return file(node, "flushed").toFile().length();
    }

    /** For a pod that has ended. Checks all that it read back, clears its files, and returns how much it flushed. */
    long finish(String node) throws IOException {
        byte[] flushed = Files.readAllBytes(file(node, "flushed"));
        int start = Math.toIntExact(Files.size(file(node, "found"))) / BLOCK_BYTES * BLOCK_BYTES;
        assertIsSource(flushed, start, "read back on " + node);
        Files.delete(file(node, "flushed"));
        Files.delete(file(node, "found"));
        return flushed.length;
    }

    /** Waits for the pod to write on that node, where it must have found at least that much of the data. */
    void awaitResumed(String node, long flushedBytes) throws IOException {
        awaitWrites(node);
        byte[] found = Files.readAllBytes(file(node, "found"));
        assertThat((long) found.length).as("bytes found on " + node).isGreaterThanOrEqualTo(flushedBytes);
        assertIsSource(found, 0, "found on " + node);
    }

    private void assertIsSource(byte[] data, int start, String what) {
        assertThat(Arrays.mismatch(data, start, data.length, source, start, data.length))
                .as("the first wrong byte %s, counted from %d", what, start)
                .isEqualTo(-1);
    }

    private Path file(String node, String name) {
        return cluster.guest(node).share().resolve(name);
    }
}
