package io.stowage.operator.planner.draft;

import io.stowage.crds.BlockVolumeSpec;
import io.stowage.crds.BlockVolumeStatus;
import io.stowage.crds.Parity;
import io.stowage.crds.ParityScheme;
import io.stowage.crds.ParityStatus;
import io.stowage.crds.TargetStatus;
import io.stowage.crds.VolumeRecord;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of a {@link VolumeDraft} that says how the data is spread over replicas and shards. */
public final class LayoutDraft {
    private final VolumeDraft draft;
    private final long targetCommits;
    private final @Nullable Long unfoldedBytes;
    private @Nullable Parity parity;
    private long hotBudgetBytes;

    LayoutDraft(VolumeDraft draft, BlockVolumeStatus status, BlockVolumeSpec spec, long sizeBytes) {
        this.draft = draft;
        VolumeRecord record = status.record();
        targetCommits = record == null ? 0 : record.targetCommits();
        parity = record == null ? null : record.parity();
        ParityStatus published = status.parity();
        hotBudgetBytes = published == null ? spec.hotBudgetBytes(sizeBytes) : published.hotBudgetBytes();
        TargetStatus target = status.target();
        unfoldedBytes = target != null && target.unfoldedBytes() != null
                ? target.unfoldedBytes()
                : published == null ? null : published.unfoldedBytes();
    }

    @Nullable
    Parity parity() {
        return parity;
    }

    /** The set of the replicas. */
    public SetDraft mirror() {
        return new SetDraft(draft, null);
    }

    /** The set of the shards, if the volume has parity or is to get it. */
    public Optional<SetDraft> shards() {
        return draft.spec().parityScheme().map(scheme -> new SetDraft(draft, scheme));
    }

    /** The shards are first, since they need more nodes and more room. */
    public List<SetDraft> sets() {
        return Stream.concat(shards().stream(), Stream.of(mirror())).toList();
    }

    public SetDraft setOf(ReplicaDraft replica) {
        return replica.member().mirrors() ? mirror() : shards().orElseThrow();
    }

    /** Whether the member's set has been initialized, so that a member which is not in sync lacks something. */
    public boolean holdsData(ReplicaDraft replica) {
        return replica.member().mirrors() ? draft.initialized() : hasParity();
    }

    public boolean hasShards() {
        return draft.count(replica -> !replica.member().mirrors()) > 0;
    }

    /** Whether the record makes the content depend on the shards. */
    public boolean hasParity() {
        return parity != null;
    }

    /** Whether the replicas hold only what is not folded yet, or will once the volume is first used. */
    public boolean folds() {
        return hasParity()
                || (!draft.initialized()
                        && shards().isPresent()
                        && (draft.spec().source() == null || hasShards()));
    }

    /** Puts a set's first members in sync. After that, only the target may change who is. */
    public void initialize(SetDraft set) {
        if (!set.mirrors()) {
            ParityScheme scheme = draft.spec().parityScheme().orElseThrow();
            parity = new Parity(scheme.dataShards(), scheme.parityShards(), targetCommits);
        }
        set.members().forEach(ReplicaDraft::markInSync);
    }

    public long hotBudgetBytes() {
        return hotBudgetBytes;
    }

    public void setHotBudgetBytes(long bytes) {
        hotBudgetBytes = bytes;
    }

    /** As last counted. Empty if it is unknown, as after a clone or a revert. */
    public Optional<Long> unfoldedBytes() {
        return Optional.ofNullable(unfoldedBytes).filter(_ -> draft.revert() == null);
    }
}
