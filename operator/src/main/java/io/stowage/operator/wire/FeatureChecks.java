package io.stowage.operator.wire;

import io.stowage.crds.AgentStatus;
import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Member;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.protocol.Features;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Checks from the resources whether the processes that serve a volume have the {@link Features} that it needs. A
 * process that has announced none has none. Pure.
 */
public final class FeatureChecks {
    /** The reason of the event with which a gateway or planner leaves a volume alone. */
    public static final String MISSING_FEATURE = "MissingFeature";

    private static final String VOLUME = "the volume";

    private FeatureChecks() {}

    /**
     * Why the volume may not begin to use these features; empty if every part that it touches has them. The parts are
     * this process, the agent of each member, the agent of the target, and the gateways of those agents. An agent that
     * is away counts with what it last announced.
     *
     * <p>Add the features to the record by a compare-and-set of the status that was asked about. From then on, no agent
     * that lacks them gets a replica or the target.
     */
    public static Optional<String> whyNot(
            Collection<String> features, BlockVolumeStatus status, Function<String, Optional<StoragePool>> poolWithId) {
        Optional<String> refusal = Features.refusal(VOLUME, features, "the control plane");
        for (Member member : status.members()) {
            refusal = refusal.or(() -> poolWithId
                    .apply(member.poolId())
                    .map(pool -> whyNotOn(pool, features))
                    .orElseGet(() -> whyNotOn(member.node(), List.of(), features)));
        }
        return refusal.or(() -> status.attachment().flatMap(attachment -> whyNotTarget(features, status, attachment)));
    }

    /** Why this pool cannot have a replica of a volume that needs these features. */
    public static Optional<String> whyNotOn(StoragePool pool, Collection<String> features) {
        String node = pool.getSpec().node();
        AgentStatus agent = pool.status().agent();
        if (agent == null) {
            return whyNotOn(node, List.of(), features);
        }
        return whyNotOn(node, agent.features(), features)
                .or(() -> Features.refusal(VOLUME, features, "the gateway of " + node, agent.gatewayFeatures()));
    }

    /** Why the agent on this node, which has announced {@code had}, cannot serve a volume that needs these features. */
    public static Optional<String> whyNotOn(String node, Collection<String> had, Collection<String> features) {
        return Features.refusal(VOLUME, features, "the agent on " + node, had);
    }

    /** Why this process must leave the volume alone. {@code part} says what it is, such as "this gateway". */
    public static Optional<String> whyNotHere(BlockVolumeStatus status, String part) {
        return Features.refusal(VOLUME, status.neededFeatures(), part);
    }

    private static Optional<String> whyNotTarget(
            Collection<String> features, BlockVolumeStatus status, Attachment attachment) {
        TargetStatus target = status.target();
        List<String> had =
                target != null && target.attachmentId().equals(attachment.id()) ? target.features() : List.of();
        return Features.refusal(VOLUME, features, "the target on " + attachment.node(), had);
    }
}
