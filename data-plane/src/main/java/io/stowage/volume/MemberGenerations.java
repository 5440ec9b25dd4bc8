package io.stowage.volume;

import io.stowage.loop.Countdown;
import io.stowage.protocol.Generations;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.ReplicaLabel;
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
final class MemberGenerations {
    private final Map<String, Long> reached = new TreeMap<>();
    private final Map<String, Long> wentBackFrom = new TreeMap<>();
    private final LongSupplier targetCommits;
    private long issued;
    private boolean targetWentBack;

    /** The supplier gives the count of commits in the newest record that the target has heard of. */
    MemberGenerations(LongSupplier targetCommits) {
        this.targetCommits = targetCommits;
    }

    /** Takes in what the control plane or a replica knows, by replica id. */
    void learn(Map<String, Long> generations) {
        generations.forEach(this::learn);
    }

    void learn(String replicaId, long generation) {
        if (generation != 0) {
            reached.merge(replicaId, generation, Math::max);
        }
        if (Generations.issuedAfter(generation, issued, targetCommits.getAsLong())) {
            targetWentBack = true;
            issued = generation;
        }
    }

    /** Judges a replica that has just opened, and remembers a finding for the report. */
    boolean wentBack(Link link) {
        long expected = reached.getOrDefault(link.replicaId(), 0L);
        boolean behind = link.hasGenerations() && link.generation() < expected;
        if (behind) {
            wentBackFrom.put(link.replicaId(), expected);
        }
        return behind;
    }

    /**
     * A member has a generation that this target has yet to issue. So the target's own node was put back with its memory,
     * and with it the consumer. Or else the attachment is over.
     */
    boolean targetWentBack() {
        return targetWentBack;
    }

    /** Gives the replicas a new generation. Continues in any case; then each link is down, or it has the generation. */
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
                link.store(raised, () -> {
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

    Map<String, Long> wentBackFrom() {
        return Collections.unmodifiableMap(wentBackFrom);
    }
}
