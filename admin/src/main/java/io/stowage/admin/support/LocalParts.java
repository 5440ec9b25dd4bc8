package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.stowage.admin.ProcessCluster;
import io.stowage.admin.UserError;
import io.stowage.admin.diagnostics.AgentPages;
import io.stowage.admin.support.Jobs.Job;
import io.stowage.resources.ResourceKind;
import io.stowage.resources.StoreException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The parts of a local cluster's bundle. It names each file that it reads, since keys and pools lie beside them. */
record LocalParts(ProcessCluster cluster, BundleOptions options, BundleArchive archive, Versions versions) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String SUFFIX = ".json";

    private static final Fields SETTINGS =
            Fields.keep("version id poolSizeBytes gatewayPort nodes tls autoRebalance loops polling");

    void start(Jobs jobs) {
        versions.put("cluster", "local");
        jobs.start(
                "cluster.json",
                () -> archive.addJson(
                        "cluster.json",
                        SETTINGS.apply(JSON.readTree(cluster.settingsFile().toFile()))));
        List<Job> resources = new ArrayList<>();
        for (ResourceKind<?, ?, ?> kind : ResourceKind.ALL) {
            String name = "resources/" + HasMetadata.getPlural(kind.type());
            resources.add(new Job(name, () -> addResources(kind, name)));
        }
        jobs.startInOrder(resources);

        List<String> processes = cluster.processes().stream()
                .filter(process -> process.equals(ProcessCluster.CONTROL) || options.wants(process))
                .toList();
        List<Job> files = new ArrayList<>();
        for (String process : processes) {
            Path log = cluster.logFile(process);
            files.add(log(log, "logs/" + process + ".log"));
            Path older = log.resolveSibling(log.getFileName() + ".old");
            if (Files.exists(older)) {
                files.add(log(older, "logs/" + process + ".previous.log"));
            }
        }
        processes.forEach(process -> files.add(page(process, "metrics")));
        cluster.nodes().stream().filter(options::wants).forEach(node -> files.add(page(node, "checks")));
        jobs.startSideBySide(files);
    }

    /** One by one, since the store's list fails whole if a single file is damaged. */
    private void addResources(ResourceKind<?, ?, ?> kind, String name) throws IOException {
        var resources = cluster.store().resources(kind);
        try (Stream<Path> files = Files.list(cluster.resourcesDir().resolve(kind.directory()));
                ListFiles list = new ListFiles(archive, name)) {
            for (String file : files.map(path -> path.getFileName().toString())
                    .filter(text -> text.endsWith(SUFFIX))
                    .sorted()
                    .toList()) {
                try {
                    Optional<?> resource = resources.get(file.substring(0, file.length() - SUFFIX.length()));
                    if (resource.isPresent()) {
                        JsonNode kept = AllowedFields.ofStowage(JSON.valueToTree(resource.get()));
                        versions.see(kept);
                        list.add(kept);
                    }
                } catch (StoreException e) {
                    archive.missing("one of " + name, UserError.describe(e));
                }
            }
        }
    }

    private Job log(Path file, String name) {
        return new Job(name, () -> {
            Excerpt excerpt = Excerpt.end(Excerpt.LOG_BYTES_MAX, options.logLines());
            try (InputStream in = Files.newInputStream(file)) {
                in.skipNBytes(Math.max(0, Files.size(file) - Excerpt.LOG_BYTES_MAX - 1));
                excerpt.addAll(in);
            }
            excerpt.addTo(archive, name);
        });
    }

    private Job page(String process, String page) {
        String name = page + "/" + process + ".txt";
        return new Job(name, () -> {
            Excerpt excerpt = Excerpt.beginning(Excerpt.PAGE_BYTES_MAX);
            try (InputStream in = AgentPages.open(cluster, process, "/" + page)) {
                excerpt.addAll(in);
            }
            excerpt.addTo(archive, name);
        });
    }
}
