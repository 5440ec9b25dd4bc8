package io.stowage.operator.planner.draft;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.ParityStatus;
import io.stowage.crds.Space;
import io.stowage.crds.StoragePool;
import io.stowage.operator.planner.placement.PoolChecks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A volume's replicas, or its shards. The members of a set that stay are on different nodes. */
public final class SetDraft {
    private final VolumeDraft draft;

    /** Null for the replicas. */
    private final @Nullable ParityScheme scheme;

    SetDraft(VolumeDraft draft, @Nullable ParityScheme scheme) {
        this.draft = draft;
        this.scheme = scheme;
    }

    public boolean mirrors() {
        return scheme == null;
    }

    public List<ReplicaDraft> members() {
        return draft.replicas().stream()
                .filter(replica -> replica.member().mirrors() == mirrors())
                .toList();
    }

    public int wanted() {
        return scheme == null ? draft.spec().replicas() : scheme.shards();
    }

    /** How many members it takes to hold the set's content. */
    public int needed() {
        return scheme == null ? 1 : scheme.dataShards();
    }

    /** False until its first members all exist. */
    public boolean initialized() {
        return members().stream().anyMatch(ReplicaDraft::inSync);
    }

    /** Its redundancy. Two members on one node fail together, and two that are the same shard add nothing. */
    public int good() {
        List<ReplicaDraft> counted = new ArrayList<>();
        for (ReplicaDraft replica : members()) {
            if (replica.good() && counted.stream().noneMatch(other -> excludes(other, replica))) {
                counted.add(replica);
            }
        }
        return counted.size();
    }

    /** Whether at most one of the two can stay. */
    public boolean excludes(ReplicaDraft one, ReplicaDraft other) {
        return one.node().equals(other.node())
                || (scheme != null && one.member().shard() == other.member().shard());
    }

    /** Whether these members leave no place for that one. */
    public boolean replaces(List<ReplicaDraft> others, ReplicaDraft replica) {
        return scheme == null
                ? others.size() >= wanted()
                : others.stream()
                        .anyMatch(other ->
                                other.member().shard() == replica.member().shard());
    }

    /** The first place that none of these members fills: the number of a shard, or zero for a replica. */
    public int vacancy(List<ReplicaDraft> others) {
        return scheme == null
                ? 0
                : IntStream.rangeClosed(1, wanted())
                        .filter(shard -> others.stream()
                                .noneMatch(other -> other.member().shard() == shard))
                        .findFirst()
                        .orElseThrow();
    }

    public List<StoragePool> poolsWithoutMember() {
        List<String> taken =
                members().stream().map(replica -> replica.member().poolId()).toList();
        return draft.cluster().pools().stream()
                .filter(pool -> !taken.contains(pool.status().poolId()))
                .toList();
    }

    /** What each member reserves at that size and budget. */
    public long bytes(long sizeBytes, long hotBudgetBytes) {
        if (scheme != null) {
            return Space.shardBytes(sizeBytes, scheme);
        }
        if (!draft.layout().folds()) {
            return Space.replicaBytes(sizeBytes);
        }
        // A replica holds more than its budget after a conversion, and while nothing can be folded.
        ParityStatus before = draft.volume().status().parity();
        long held = draft.layout().unfoldedBytes().orElse(before == null ? 0 : before.replicaBytes());
        return Math.max(Space.hotBytes(sizeBytes, hotBudgetBytes), Space.replicaBytes(Math.min(held, sizeBytes)));
    }

    public long bytes() {
        return bytes(draft.sizeBytes(), draft.layout().hotBudgetBytes());
    }

    /** The checks for a further member. It has the size of the others, which is less while an expansion is refused. */
    public PoolChecks poolChecks(String preferredNode) {
        BlockVolumeSpec spec = draft.spec();
        BlockVolumeSpec granted = draft.sizeBytes() == spec.sizeBytes() ? spec : spec.withSizeBytes(draft.sizeBytes());
        Map<String, Long> unstored = new HashMap<>();
        draft.added()
                .forEach(replica -> unstored.merge(
                        replica.member().poolId(), draft.layout().setOf(replica).bytes(), Long::sum));
        return new PoolChecks(
                draft.cluster(),
                granted.withPreferredNode(preferredNode),
                draft.volume().status(),
                members().stream().map(ReplicaDraft::member).toList(),
                bytes() + snapshotBytes(),
                scheme != null,
                unstored);
    }

    /** Snapshots can hold many times what a member of a parity volume reserves, as all of it from before a conversion. */
    private long snapshotBytes() {
        return draft.layout().hasParity() ? Space.snapshotBytes(draft.volume().status(), mirrors()) : 0;
    }

    public PoolChecks poolChecks() {
        return poolChecks(draft.spec().preferredNode());
    }
}
