package io.stowage.admin.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.stowage.agent.Check;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What only a kubelet or OpenShift would report. */
class PodTroubleTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            phase: Pending                                                                       | none    | kubectl describe pod -n s p
            phase: Pending                                                                       | kubelet | kubeletDir
            phase: Pending                                                                       | tls     | operator
            phase: Pending, conditions: [{type: PodScheduled, status: "False"}]                  | none    | make room on the node
            phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]  | kubelet | push that image
            phase: Running, containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}] | none | logs --previous -n s p -c c
            """)
    void eachReasonHasItsOwnFix(String status, String unmounted, String fix) {
        Pod pod = parse("metadata: {name: p, namespace: s, uid: u}\nstatus: {" + status + "}", Pod.class);
        List<Event> events = unmounted.equals("none")
                ? List.of()
                : List.of(event("FailedMount", "MountVolume.SetUp failed for volume \"" + unmounted + "\""));

        assertThat(PodTrouble.of(pod, events).map(Check::fix).orElseThrow()).contains(fix);
    }

    @Test
    void openShiftsRefusalNamesTheChartsValueUntilThePodsExist() {
        List<Event> events = List.of(
                event("FailedCreate", "pods is forbidden: unable to validate against any security context constraint"));

        assertThat(AdmissionChecks.of(daemonSet(0), events).map(Check::fix).orElseThrow())
                .contains("--reuse-values --set openShift=true");
        assertThat(AdmissionChecks.of(daemonSet(3), events)).isEmpty();
    }

    private static DaemonSet daemonSet(int pods) {
        return parse(
                "metadata: {uid: u}\nstatus: {desiredNumberScheduled: 3, currentNumberScheduled: " + pods + "}",
                DaemonSet.class);
    }

    private static Event event(String reason, String message) {
        return parse("involvedObject: {uid: u}\nreason: " + reason + "\nmessage: '" + message + "'", Event.class);
    }

    private static <T> T parse(String yaml, Class<T> type) {
        return new KubernetesSerialization().unmarshal(yaml, type);
    }
}
