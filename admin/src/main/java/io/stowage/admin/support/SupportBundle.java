package io.stowage.admin.support;

import io.stowage.admin.Cluster;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.Progress;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.ClusterStatus;
import io.stowage.admin.diagnostics.Doctor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;

/** A support bundle that has been written, and what it lacks. */
public record SupportBundle(Path file, List<Gap> gaps) {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);

    /**
     * Only reads the cluster. It fails if the file cannot be written, and not for what it cannot collect.
     *
     * @param destination a new file, or a directory in which to make one
     */
    public static SupportBundle write(Cluster cluster, Path destination, BundleOptions options, Progress progress) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        String name = "stowage-support-" + TIME.format(now);
        Path file = Files.isDirectory(destination) ? unusedFile(destination, name) : destination;
        checkFile(file);
        if (cluster instanceof ProcessCluster local) {
            checkNodes(local, options);
        }
        Scrubber scrubber = new Scrubber();
        try (BundleArchive archive = new BundleArchive(file.toAbsolutePath(), name, scrubber)) {
            Versions versions = new Versions(now);
            Jobs jobs = new Jobs(archive);
            jobs.start("everything about the cluster", () -> {
                if (cluster instanceof ProcessCluster local) {
                    new LocalParts(local, options, archive, versions).start(jobs);
                } else {
                    ApiReader api =
                            new ApiReader(KubernetesApi.clientOf(cluster).orElseThrow());
                    new KubernetesParts(api, options, archive, versions, scrubber).start(jobs);
                }
                jobs.start("doctor.json", () -> archive.addJson("doctor.json", Doctor.examine(cluster)));
                jobs.start("status.json", () -> addStatus(cluster, archive));
            });
            jobs.waitForAll(options.timeout(), progress);
            versions.addTo(archive);
            if (!options.nodes().isEmpty()) {
                archive.shortened(
                        "logs and metrics", "--node chose " + String.join(", ", new TreeSet<>(options.nodes())));
            }
            return new SupportBundle(file, archive.finish());
        } catch (IOException e) {
            throw new UserError("cannot write " + file + ": " + UserError.describe(e), e);
        }
    }

    /** Without the status's pools and volumes, which are whole resources, with all their annotations. */
    private static void addStatus(Cluster cluster, BundleArchive archive) {
        ClusterStatus status = ClusterStatus.read(cluster, warning -> archive.missing("some of status.json", warning));
        archive.addJson(
                "status.json", new TreeMap<>(Map.of("problems", status.problems(), "processes", status.processes())));
    }

    private static Path unusedFile(Path directory, String name) {
        Path file = directory.resolve(name + ".zip");
        for (int number = 2; Files.exists(file, LinkOption.NOFOLLOW_LINKS); number++) {
            file = directory.resolve(name + "-" + number + ".zip");
        }
        return file;
    }

    private static void checkFile(Path file) {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw new UserError(ErrorKind.CONFLICT, file + " exists already; remove it, or name another file");
        }
        Path directory = Objects.requireNonNull(file.toAbsolutePath().getParent());
        if (!Files.isDirectory(directory)) {
            throw new UserError(ErrorKind.NOT_FOUND, "cannot write " + file + ": there is no directory " + directory);
        }
    }

    private static void checkNodes(ProcessCluster cluster, BundleOptions options) {
        for (String node : options.nodes()) {
            if (!cluster.nodes().contains(node)) {
                throw new UserError(
                        ErrorKind.NOT_FOUND,
                        "this cluster has no node '" + node + "', only " + String.join(", ", cluster.nodes()));
            }
        }
    }
}
