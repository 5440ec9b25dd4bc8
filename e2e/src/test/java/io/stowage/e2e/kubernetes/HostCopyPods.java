package io.stowage.e2e.kubernetes;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.stowage.e2e.fixture.Exec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Runs the pods of migrations for {@link FakeKubelets}. A Stowage volume is a directory or a file of this machine. */
final class HostCopyPods {
    private final KubernetesClient client;
    private final Path dir;
    private final Map<String, String> statusByPod = new ConcurrentHashMap<>();
    private final Map<String, Function<Pod, Optional<String>>> interference = new ConcurrentHashMap<>();

    HostCopyPods(KubernetesClient client, Path dir) {
        this.client = client;
        this.dir = dir;
    }

    /** Comes once, before that claim's next pod of that task. It may give the pod's status instead of running it. */
    void interfere(String claim, String task, Function<Pod, Optional<String>> action) {
        interference.put(claim + " " + task, action);
    }

    Optional<String> statusOf(Pod pod) {
        if (!pod.getMetadata().getLabels().containsKey("stowage.io/migration")) {
            return FakeKubelets.usualStatus(pod);
        }
        String fresh = volumeOf(pod, "new").getMetadata().getName();
        return client.storage().v1().volumeAttachments().list().getItems().stream()
                .filter(attachment ->
                        fresh.equals(attachment.getSpec().getSource().getPersistentVolumeName()))
                .filter(attachment -> attachment.getStatus().getAttached())
                .findFirst()
                .map(_ -> statusByPod.computeIfAbsent(pod.getMetadata().getUid(), _ -> run(pod)));
    }

    private String run(Pod pod) {
        Container container = pod.getSpec().getContainers().getFirst();
        String key = pod.getMetadata().getAnnotations().get("stowage.io/claim") + " " + container.getName();
        return Optional.ofNullable(interference.remove(key))
                .flatMap(action -> action.apply(pod))
                .orElseGet(() -> {
                    Exec.Result result = Exec.of(container.getCommand().stream()
                                    .map(word -> word.replace("$$", "$"))
                                    .toArray())
                            .args(container.getArgs().stream()
                                    .map(word -> word.startsWith("/volumes/")
                                            ? pathOf(pod, word.substring("/volumes/".length()))
                                            : word)
                                    .toArray())
                            .run();
                    Map<String, Object> end = Map.of("exitCode", result.status(), "message", result.err());
                    return client.getKubernetesSerialization()
                            .asJson(Map.of(
                                    "phase",
                                    result.status() == 0 ? "Succeeded" : "Failed",
                                    "containerStatuses",
                                    List.of(Map.of("name", container.getName(), "state", Map.of("terminated", end)))));
                });
    }

    Path pathOf(Pod pod, String side) {
        return pathOf(volumeOf(pod, side));
    }

    /** A new encrypted device reads as noise, and a new filesystem has a lost+found. */
    Path pathOf(PersistentVolume volume) {
        if (volume.getSpec().getLocal() != null) {
            return Path.of(volume.getSpec().getLocal().getPath());
        }
        Path path = dir.resolve(volume.getMetadata().getName());
        if (!Files.exists(path)) {
            String make = volume.getSpec().getVolumeMode().equals("Filesystem")
                    ? "mkdir -p \"$0/lost+found\""
                    : volume.getSpec().getCsi().getNodeStageSecretRef() == null
                            ? "truncate -s $1 \"$0\""
                            : "head -c $1 /dev/urandom >\"$0\"";
            Exec.of(
                            "bash",
                            "-c",
                            make,
                            path,
                            volume.getSpec()
                                    .getCapacity()
                                    .get("storage")
                                    .getNumericalAmount()
                                    .longValue())
                    .ok();
        }
        return path;
    }

    private PersistentVolume volumeOf(Pod pod, String side) {
        Volume used = pod.getSpec().getVolumes().stream()
                .filter(volume -> volume.getName().equals(side))
                .findFirst()
                .orElseThrow();
        String name = client.persistentVolumeClaims()
                .inNamespace(pod.getMetadata().getNamespace())
                .withName(used.getPersistentVolumeClaim().getClaimName())
                .require()
                .getSpec()
                .getVolumeName();
        return client.persistentVolumes().withName(name).require();
    }
}
