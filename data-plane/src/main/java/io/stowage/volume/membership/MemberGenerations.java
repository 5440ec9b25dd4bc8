package io.stowage.volume.membership;

import io.stowage.loop.Countdown;
import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaLabel;
import io.stowage.volume.link.Link;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * The generation that each member is known to have reached, by which a target finds a replica that went back in time.
 *
 * <p>A value gets here only after its replica has stored it, so a sound replica is never below it. It is passed on to
 * the other replicas with each raise, and to the control plane with each commit.
 */
public final class MemberGenerations {
    private final Map<String, Long> reached = new TreeMap<>();
    private final Map<String, Long> wentBackFrom = new TreeMap<>();
    private final LongSupplier targetCommits;
    private long issued;
    private boolean targetWentBack;

    /** {@code targetCommits} gives the count of commits in the newest record that the target has heard of. */
    public MemberGenerations(LongSupplier targetCommits) {
        this.targetCommits = targetCommits;
    }

    /** Takes in what the control plane or a replica knows, by replica id. */
    public void learn(Map<String, Long> generations) {
        generations.forEach(this::learn);
    }

    public void learn(String replicaId, long generation) {
        if (generation != 0) {
            reached.merge(replicaId, generation, Math::max);
        }
        if (Generations.issuedAfter(generation, issued, targetCommits.getAsLong())) {
            targetWentBack = true;
            issued = generation;
        }
    }

    /** Whether a replica that has just opened is an earlier copy of itself. If so, the report will say it too. */
    public boolean wentBack(Link link) {
        long expected = reached.getOrDefault(link.replicaId(), 0L);
        boolean behind = link.hasGenerations() && link.generation() < expected;
        if (behind) {
            wentBackFrom.put(link.replicaId(), expected);
        }
        return behind;
    }

    /**
     * Whether a member has a generation that this target has not issued yet. Then either this node was resumed from an
     * earlier image of its memory, consumer included, or another target has taken the volume over.
     */
    public boolean targetWentBack() {
        return targetWentBack;
    }

    /** Gives the replicas a new generation. When the continuation runs, each one has stored it or its link is down. */
    void raise(List<Link> links, ReplicaLabel label, Runnable next) {
        long generation = Generations.next(issued, label.getRecord().getTargetCommits());
        issued = generation;
        ReplicaLabel raised = label.toBuilder()
                .setGeneration(generation)
                .putAllMemberGenerations(reached)
                .build();
        Countdown stores = new Countdown(next);
        for (Link link : links) {
            if (link.hasGenerations()) {
                Runnable stored = stores.step();
                link.storeLabel(raised, () -> {
                    if (link.up()) {
                        reached.merge(link.replicaId(), generation, Math::max);
                    }
                    stored.run();
                });
            }
        }
        stores.start();
    }

    void keepOnly(List<Member> members) {
        Set<String> ids = members.stream().map(Member::getReplicaId).collect(Collectors.toSet());
        reached.keySet().retainAll(ids);
        wentBackFrom.keySet().retainAll(ids);
    }

    long issued() {
        return issued;
    }

    Map<String, Long> reached() {
        return Collections.unmodifiableMap(reached);
    }

    public Map<String, Long> wentBackFrom() {
        return Collections.unmodifiableMap(wentBackFrom);
    }
}
