package io.stowage.e2e.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.stowage.crds.Sizes;
import io.stowage.e2e.fixture.Repo;
import java.io.IOException;
import java.util.List;

/** The memory that the chart gives an agent. */
record ChartLimits(List<String> javaOptions, long containerBytes) {
    static ChartLimits read() throws IOException {
        JsonNode agent = new YAMLMapper()
                .readTree(Repo.root().resolve("charts/stowage/values.yaml").toFile())
                .at("/node/agent");
        return new ChartLimits(
                List.of(agent.get("javaOptions").asText().split(" ", -1)),
                Sizes.parse(agent.at("/resources/limits/memory").asText()));
    }

    long heapBytes() {
        return bytesOf("-Xmx");
    }

    long directBytes() {
        return bytesOf("-XX:MaxDirectMemorySize=");
    }

    private long bytesOf(String prefix) {
        String option = javaOptions.stream()
                .filter(each -> each.startsWith(prefix))
                .findFirst()
                .orElseThrow();
        return Sizes.parse(option.substring(prefix.length()).replace("m", "Mi").replace("g", "Gi"));
    }
}
