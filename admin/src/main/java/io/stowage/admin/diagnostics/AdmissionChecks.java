package io.stowage.admin.diagnostics;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatus;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.stowage.agent.Check;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Finds pods of the chart that the API server refuses to create. Only its message says which rule refused them. */
final class AdmissionChecks {
    private AdmissionChecks() {}

    static Optional<Check> of(Deployment deployment) {
        return Optional.ofNullable(deployment.getStatus()).stream()
                .flatMap(status -> status.getConditions().stream())
                .filter(state -> "ReplicaFailure".equals(state.getType()) && "True".equals(state.getStatus()))
                .findFirst()
                .map(state -> refusal(deployment, String.valueOf(state.getMessage())));
    }

    /** A DaemonSet has only events to tell, and those outlast their cause. */
    static Optional<Check> of(DaemonSet daemonSet, List<Event> warnings) {
        DaemonSetStatus status = daemonSet.getStatus();
        boolean complete = status != null
                && status.getDesiredNumberScheduled() > 0
                && status.getCurrentNumberScheduled() >= status.getDesiredNumberScheduled();
        return warnings.stream()
                .filter(event -> !complete
                        && "FailedCreate".equals(event.getReason())
                        && daemonSet
                                .getMetadata()
                                .getUid()
                                .equals(event.getInvolvedObject().getUid()))
                .max(Comparator.comparing(event -> Objects.requireNonNullElse(event.getLastTimestamp(), "")))
                .map(event -> refusal(daemonSet, String.valueOf(event.getMessage())));
    }

    private static Check refusal(HasMetadata workload, String message) {
        String name = workload.getMetadata().getName();
        String namespace = workload.getMetadata().getNamespace();
        // Kubernetes pauses ever longer between its tries, up to a quarter of an hour.
        String retry = ", and then 'kubectl rollout restart -n " + namespace + " "
                + HasMetadata.getSingular(workload.getClass()) + "/" + name + "'";
        if (message.contains("security context constraint")) {
            return Check.fail(
                    "admission",
                    "OpenShift's security context constraints refuse the pods of " + name,
                    "run 'helm upgrade' with --reuse-values --set openShift=true" + retry);
        }
        if (message.contains("violates PodSecurity")) {
            return Check.fail(
                    "admission",
                    "Pod Security refuses the pods of " + name,
                    "run 'kubectl label --overwrite namespace " + namespace
                            + " pod-security.kubernetes.io/enforce=privileged'" + retry);
        }
        return Check.fail(
                "admission",
                "the pods of " + name + " are refused: " + message,
                "exempt the namespace " + namespace + " from that rule" + retry);
    }
}
