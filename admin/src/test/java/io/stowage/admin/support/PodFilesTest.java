package io.stowage.admin.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.stowage.admin.text.Json;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodFilesTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            # component, Ready, ContainersReady, restarts
            operator, True,  True,  0, OPERATOR
            node,     True,  True,  0, NODE
            node,     True,  True,  1, TROUBLED
            node,     False, False, 0, TROUBLED
            nfs,      True,  True,  0, OTHER
            node,     False, True,  1, ON_LOST_NODE
            operator, False, True,  0, ON_LOST_NODE
            """)
    void troubledPodsComeEarlyAndThoseOfLostNodesLast(
            String component, String ready, String containersReady, int restarts, PodFiles.Priority expected)
            throws IOException {
        String pod = """
                {"metadata": {"labels": {"app.kubernetes.io/component": "%s"}},
                 "status": {"conditions": [{"type": "Ready", "status": "%s"}, {"type": "ContainersReady", "status": "%s"}],
                            "containerStatuses": [{"ready": %b, "restartCount": %d}]}}
                """.formatted(component, ready, containersReady, containersReady.equals("True"), restarts);

        assertThat(PodFiles.priority(Json.parse(pod, JsonNode.class))).isEqualTo(expected);
    }
}
