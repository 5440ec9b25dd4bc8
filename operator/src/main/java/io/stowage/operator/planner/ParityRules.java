package io.stowage.operator.planner;

import io.stowage.crds.Obstacle.Cause;
import io.stowage.crds.ParityStatus;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.SetDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.placement.Placement;
import io.stowage.operator.planner.placement.PoolChecks;
import io.stowage.operator.planner.placement.Shortfall;
import io.stowage.protocol.Features;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is particular to shards: when a mirror may get them, how a clone gets its own, and what they can still lose. */
final class ParityRules {
    private ParityRules() {}

    /** Shards hold nothing until they are first in sync, so until then a conversion can be changed or called off. */
    static void removeStrayShards(VolumeDraft draft) {
        int wanted = draft.layout().shards().map(SetDraft::wanted).orElse(0);
        draft.replicas().stream()
                .filter(replica -> replica.member().shard() > wanted)
                .toList()
                .forEach(draft::remove);
    }

    /** Every part that touches a mirror must know shards before its record has one. */
    static boolean mayAddShards(VolumeDraft draft) {
        if (!draft.initialized() || draft.neededFeatures().contains(Features.PARITY)) {
            return true;
        }
        Placement.whyNotConvert(draft.cluster(), draft.volume().status())
                .ifPresent(why -> draft.setShortfall(Shortfall.of(Cause.MISSING_FEATURE, why)));
        return draft.shortfall().isEmpty() && (draft.attachment() == null || draft.target() != null);
    }

    /**
     * Gives a clone a first member beside each good one of its source, as far as those pools can keep it. Where they cannot, it
     * gets the temporary ones that it needs to be copied elsewhere. Only a restore is made even if there is no room for that.
     *
     * @return the source of each, by replica id. Empty with a shortfall
     */
    static Map<String, String> addFirstMembers(VolumeDraft draft, List<ReplicaDraft> sources) {
        Map<String, String> planned = new HashMap<>();
        for (SetDraft set : draft.layout().sets()) {
            PoolChecks checks = set.poolChecks();
            List<ReplicaDraft> fit = new ArrayList<>();
            List<ReplicaDraft> unfit = new ArrayList<>();
            for (ReplicaDraft source : sources) {
                if (source.member().mirrors() == set.mirrors()) {
                    boolean keeps = checks.whyNot(poolOf(source)).isEmpty()
                            && fit.size() < set.wanted()
                            && fit.stream().noneMatch(other -> set.excludes(other, source));
                    (keeps ? fit : unfit).add(source);
                }
            }
            Shortfall further = Placement.choose(
                            checks,
                            draft.cluster().pools(),
                            set.wanted() - fit.size(),
                            fit.stream().map(ReplicaDraft::node).toList())
                    .shortfall();
            if (!further.isEmpty() && !draft.spec().restores()) {
                draft.forgetAdded();
                draft.setShortfall(further);
                return Map.of();
            }
            List<ReplicaDraft> taken = new ArrayList<>(fit);
            for (ReplicaDraft source : unfit) {
                if (taken.size() < (further.isEmpty() ? set.needed() : set.wanted()) && !set.replaces(taken, source)) {
                    taken.add(source);
                }
            }
            for (ReplicaDraft source : taken) {
                ReplicaDraft member = draft.add(poolOf(source), source.member().shard());
                member.setStatus(member.status().withTemporary(!fit.contains(source)));
                planned.put(member.member().replicaId(), source.member().replicaId());
            }
        }
        return planned;
    }

    private static StoragePool poolOf(ReplicaDraft source) {
        return Objects.requireNonNull(source.pool());
    }

    /** Whether a detached volume needs a target, to fold or to count what is left. Rested data waits for all shards. */
    static boolean hasWork(VolumeDraft draft) {
        boolean foldsRested = draft.spec().foldDelay().isPresent()
                && draft.layout()
                        .shards()
                        .filter(set -> set.good() == set.wanted())
                        .isPresent();
        return draft.layout().hasParity()
                && draft.layout()
                        .unfoldedBytes()
                        .map(bytes -> bytes > (foldsRested ? 0 : draft.layout().hotBudgetBytes()))
                        .orElse(true);
    }

    static @Nullable ParityStatus describe(VolumeDraft draft) {
        SetDraft shards = draft.layout()
                .shards()
                .filter(_ -> draft.layout().hasShards() || draft.layout().hasParity())
                .orElse(null);
        if (shards == null) {
            return null;
        }
        int spareReplicas = draft.layout().mirror().good() - 1;
        int tolerated =
                draft.layout().hasParity() ? Math.min(spareReplicas, shards.good() - shards.needed()) : spareReplicas;
        boolean empty = !draft.initialized() && draft.spec().source() == null;
        return new ParityStatus(
                shards.good(),
                Math.max(0, tolerated),
                empty ? Long.valueOf(0) : draft.layout().unfoldedBytes().orElse(null),
                draft.layout().hotBudgetBytes(),
                draft.layout().mirror().bytes(),
                shards.bytes());
    }
}
