package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Sharer;
import io.stowage.crds.SharerRequest;
import io.stowage.crds.StoragePool;
import io.stowage.crds.TargetStatus;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.wire.FeatureChecks;
import io.stowage.protocol.Features;
import io.stowage.resources.Event;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps a shared volume's sharers as its spec asks, and its target on one of their nodes. */
final class SharerRules {
    private SharerRules() {}

    /** Removes the sharers that are no longer asked for, and adds new ones if the volume may be exported. */
    static void plan(VolumeDraft draft, boolean exportable) {
        List<Sharer> sharers = draft.sharers();
        List<SharerRequest> requests = draft.spec().attachments();
        boolean hadSharers = !sharers.isEmpty();
        sharers.removeIf(sharer -> requests.stream().noneMatch(sharer::answers));
        // A target is made either with sharers or without. It also holds their reservations, which end with the last.
        if (hadSharers && sharers.isEmpty()) {
            draft.detach();
        }
        List<SharerRequest> added = requests.stream()
                .filter(request -> sharers.stream().noneMatch(sharer -> sharer.answers(request)))
                .toList();
        if (exportable && !added.isEmpty() && membersCanShare(draft)) {
            if (sharers.isEmpty() && draft.attachment() != null) {
                draft.detach();
            }
            added.forEach(request -> sharers.add(Sharer.of(draft.newId(), request)));
        }
        if (exportable && !sharers.isEmpty()) {
            placeTarget(draft);
        }
        for (Sharer sharer : sharers) {
            lacksFeature(draft, sharer).ifPresent(draft::addRemark);
        }
    }

    private static boolean membersCanShare(VolumeDraft draft) {
        if (draft.neededFeatures().contains(Features.SHARED_VOLUMES)) {
            return true;
        }
        Optional<String> refusal = draft.replicas().stream()
                .flatMap(replica -> Stream.ofNullable(replica.pool()))
                .flatMap(pool -> whyNotOn(pool).stream())
                .findFirst();
        refusal.ifPresent(draft::addRemark);
        return refusal.isEmpty();
    }

    /**
     * The target stays where it is until that node detaches, or until Kubernetes and the gateways have both lost sight of
     * it. A node that is only cut off from the others keeps it, so it never goes back and forth.
     */
    private static void placeTarget(VolumeDraft draft) {
        Attachment target = draft.attachment();
        String current = target == null || !target.exported() ? "" : target.node();
        Sharer best = Collections.min(
                draft.sharers(),
                Comparator.comparing((Sharer sharer) -> !canHost(draft, sharer))
                        .thenComparing(Sharer::readOnly)
                        .thenComparing(sharer -> draft.count(replica -> replica.good()
                                        && replica.member().mirrors()
                                        && replica.node().equals(sharer.node()))
                                == 0));
        boolean attached =
                draft.sharers().stream().anyMatch(sharer -> sharer.node().equals(current));
        boolean down = !draft.cluster().node(current).ready() && draft.cluster().agentAway(current);
        boolean tooOld = draft.sharers().stream()
                .anyMatch(sharer -> sharer.node().equals(current)
                        && lacksFeature(draft, sharer).isPresent());
        if (!attached || ((down || tooOld) && canHost(draft, best))) {
            draft.attach(best.node(), true, "");
            if (!current.isEmpty()) {
                draft.addEvent(Event.normal(
                        "TargetMoved",
                        "the target moves to " + best.node() + ", as " + current
                                + (!attached ? " has detached" : down ? " is down" : " has an older agent")));
            }
        } else if (target != null && target.failed()) {
            // The commit that failed it has marked the sharers that must not go on. The others get a new target.
            draft.attach(current, true, "");
        }
    }

    private static boolean canHost(VolumeDraft draft, Sharer sharer) {
        return !draft.cluster().agentAway(sharer.node())
                && lacksFeature(draft, sharer).isEmpty();
    }

    private static Optional<String> lacksFeature(VolumeDraft draft, Sharer sharer) {
        return draft.cluster().poolsOn(sharer.node()).stream()
                .filter(pool -> pool.status().agent() != null)
                .flatMap(pool -> whyNotOn(pool).stream())
                .findFirst();
    }

    private static Optional<String> whyNotOn(StoragePool pool) {
        return FeatureChecks.whyNotOn(pool, List.of(Features.SHARED_VOLUMES));
    }

    /** The condition Attached of a volume whose spec names sharers. */
    static void describe(VolumeDraft draft, Conditions conditions) {
        TargetStatus target = draft.target();
        String failed = nodes(draft, Sharer::failed);
        String waiting =
                nodes(draft, sharer -> target == null || !target.sharers().getOrDefault(sharer.id(), false));
        if (draft.sharers().size() < draft.spec().attachments().size()
                || !draft.halted().isEmpty()) {
            conditions.set(BlockVolumeStatus.ATTACHED, false, "NotReady", "the volume is not ready");
        } else if (!failed.isEmpty()) {
            String why =
                    "writes were lost under a running consumer: I/O fails on " + failed + " until it is attached anew";
            if (conditions.set(BlockVolumeStatus.ATTACHED, false, "Failed", why)) {
                draft.addEvent(Event.warning("AttachmentFailed", why));
            }
        } else if (draft.serving() && !waiting.isEmpty()) {
            conditions.set(
                    BlockVolumeStatus.ATTACHED,
                    false,
                    BlockVolumeStatus.NOT_CONNECTED,
                    "the target has no connection from " + waiting);
        } else {
            conditions.set(
                    BlockVolumeStatus.ATTACHED,
                    draft.serving(),
                    draft.serving() ? "Serving" : "Opening",
                    target == null ? "" : target.message());
        }
    }

    private static String nodes(VolumeDraft draft, Predicate<Sharer> test) {
        return draft.sharers().stream().filter(test).map(Sharer::node).collect(Collectors.joining(", "));
    }
}
