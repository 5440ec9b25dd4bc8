package io.stowage.simulator.oracle;

import io.stowage.crds.Attachment;
import io.stowage.crds.Sharer;
import io.stowage.crds.VolumeRecord;
import io.stowage.simulator.world.Coverage;
import io.stowage.simulator.world.Invariant;
import io.stowage.simulator.world.World;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What is true of a shared volume's sharers and registrations, and what its pods have agreed not to touch meanwhile. */
public final class SharerModel {
    /**
     * Pods on several nodes keep apart as a cluster filesystem does, since nothing orders their requests.
     *
     * @param open whether its session still is
     */
    public record Lock(String sharerId, SectorRange range, boolean changes, BooleanSupplier open) {
        boolean excludes(Lock other) {
            // A sharer's next session may go on at once: the target must keep the last one's requests from landing
            // late.
            boolean counts = open.getAsBoolean() || (changes && !sharerId.equals(other.sharerId));
            return counts
                    && (changes || other.changes)
                    && range.first() < other.range.first() + other.range.count()
                    && other.range.first() < range.first() + range.count();
        }
    }

    private final World world;
    private final Set<String> removed = new HashSet<>();
    private final Set<String> deposed = new HashSet<>();
    private final List<Lock> locks = new ArrayList<>();

    /** By node: the highest key whose registration was acknowledged. */
    private final Map<String, Long> keys = new TreeMap<>();

    private List<Sharer> sharers = List.of();

    SharerModel(World world) {
        this.world = world;
    }

    public Optional<Sharer> withId(String id) {
        return sharers.stream().filter(sharer -> sharer.id().equals(id)).findFirst();
    }

    /** Whether the control plane has said that the sharer can change nothing any more. */
    boolean deposed(String id) {
        return deposed.contains(id);
    }

    void follow(@Nullable VolumeRecord before, VolumeRecord later) {
        List<Sharer> were = sharers;
        sharers = later.sharers();
        were.stream().map(Sharer::id).filter(id -> withId(id).isEmpty()).forEach(removed::add);
        if (were.stream().noneMatch(sharer -> withId(sharer.id()).isPresent())) {
            keys.clear();
        } else if (before != null) {
            checkTarget(before.attachment(), later.attachment());
        }
        if (sharers.stream().anyMatch(sharer -> sharer.failed() && !were.contains(sharer))) {
            world.cover(Coverage.SHARER_FAILED);
        }
    }

    private void checkTarget(@Nullable Attachment was, @Nullable Attachment is) {
        if (was == null || (is != null && is.id().equals(was.id()))) {
            return;
        }
        if (sharers.stream().noneMatch(sharer -> sharer.node().equals(was.node()))) {
            world.cover(Coverage.TARGET_HANDED_OVER);
        } else if (!was.failed() || is == null || !is.node().equals(was.node())) {
            throw Invariant.TARGET_STAYS.violated("it has left %s for %s", was.node(), is);
        }
    }

    /** The present target serves, and knows these sharers. */
    void served(Set<String> known) {
        removed.stream().filter(id -> !known.contains(id)).forEach(deposed::add);
        locks.removeIf(lock -> deposed.contains(lock.sharerId()));
    }

    /** A deposed sharer needs no lock, since nothing that it sends may land. */
    public boolean tryLock(Lock wanted) {
        if (deposed(wanted.sharerId())) {
            return true;
        }
        return locks.stream().noneMatch(held -> held.excludes(wanted)) && locks.add(wanted);
    }

    /** For a request that may overlap its rivals on purpose. */
    public void lockRegardless(Lock wanted) {
        locks.add(wanted);
    }

    /** A target that has answered has also ended whatever the sharer's earlier sessions began. */
    public void unlock(Lock lock, boolean answeredByTarget) {
        locks.removeIf(held -> held.equals(lock)
                || (answeredByTarget
                        && held.sharerId().equals(lock.sharerId())
                        && !held.open().getAsBoolean()));
    }

    public void registered(String node, long key) {
        keys.merge(node, key, Math::max);
    }

    /** The keys that a READ KEYS which begins now must show, or later ones. */
    public Map<String, Long> keys() {
        return new TreeMap<>(keys);
    }
}
