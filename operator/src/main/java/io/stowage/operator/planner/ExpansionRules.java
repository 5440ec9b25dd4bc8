package io.stowage.operator.planner;

import io.stowage.crds.Sizes;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.draft.SetDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.view.Topic;
import io.stowage.resources.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Expands a volume, or raises its hot budget, if every member's pool has room. Otherwise it leaves both as they are. */
final class ExpansionRules {
    private ExpansionRules() {}

    static void plan(VolumeDraft draft) {
        long before = draft.sizeBytes();
        long wanted = draft.spec().sizeBytes();
        if (wanted > draft.sizeBytes()) {
            String lack = lackOfRoom(draft, wanted, draft.layout().hotBudgetBytes());
            if (lack.isEmpty()) {
                draft.setSizeBytes(wanted);

                draft.addEvent(Event.normal(
                        "Expanded", "the size is now " + draft.spec().size()));
            } else {
                draft.setExpansionRefusal("it cannot grow from " + Sizes.format(draft.sizeBytes()) + " to "
                        + draft.spec().size() + lack);
            }
        }
        long budget = draft.spec().hotBudgetBytes(draft.sizeBytes());
        // After a growth, the budget waits for the next plan, which counts the room that the growth took.
        if (budget != draft.layout().hotBudgetBytes() && draft.sizeBytes() == before) {
            String lack = lackOfRoom(draft, draft.sizeBytes(), budget);
            if (lack.isEmpty()) {
                draft.layout().setHotBudgetBytes(budget);
            } else {
                draft.addRemark(
                        "its hot budget stays at " + Sizes.format(draft.layout().hotBudgetBytes()) + lack);
            }
        }
    }

    /** The end of a refusal, or empty. A pool that is offline counts as it was last seen: its member grows when it returns. */
    private static String lackOfRoom(VolumeDraft draft, long sizeBytes, long budgetBytes) {
        Map<StoragePool, Long> more = new LinkedHashMap<>();
        for (SetDraft set : draft.layout().sets()) {
            long bytes = set.bytes(sizeBytes, budgetBytes) - set.bytes();
            set.members().stream()
                    .filter(replica -> !replica.gone())
                    .flatMap(replica -> Stream.ofNullable(replica.pool()))
                    .forEach(pool -> more.merge(pool, bytes, Long::sum));
        }
        List<String> tight = more.entrySet().stream()
                .filter(need ->
                        Space.freeBytes(need.getKey(), draft.cluster().reservedBytes(need.getKey())) < need.getValue())
                .map(need -> need.getKey().name())
                .toList();
        if (tight.isEmpty()) {
            return "";
        }
        draft.wakeOn(Topic.SPACE);
        return ", for lack of unreserved space in " + (tight.size() == 1 ? "pool " : "pools ")
                + String.join(", ", tight);
    }
}
