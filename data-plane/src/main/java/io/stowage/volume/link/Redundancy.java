package io.stowage.volume.link;

import io.stowage.protocol.v1.Member;
import java.util.List;

/** How the members of one {@link ReplicaSet} stand in for each other. */
public sealed interface Redundancy {
    boolean includes(Member member);

    /** How many members it takes to hold the content. Each has that fraction of it. */
    int needed();

    /** Whether these members hold all of the content. */
    boolean suffices(List<Link> links);

    /** Whether the others give the set its full redundancy without that member. */
    boolean replaced(Link link, List<Link> others, int replicasWanted);

    /** The members whose marks, data and changes, taken together, cover those of any member. */
    List<Link> sources(List<Link> inSyncAndUp);

    /** Each member has everything. */
    record Copies() implements Redundancy {
        @Override
        public boolean includes(Member member) {
            return member.getShard() == 0;
        }

        @Override
        public int needed() {
            return 1;
        }

        @Override
        public boolean suffices(List<Link> links) {
            return !links.isEmpty();
        }

        @Override
        public boolean replaced(Link link, List<Link> others, int replicasWanted) {
            return ReplicaSet.countNodes(others) >= Math.max(1, replicasWanted);
        }

        @Override
        public List<Link> sources(List<Link> inSyncAndUp) {
            return inSyncAndUp.stream().limit(1).toList();
        }
    }

    /** Any so many different shards give everything. Two members are the same shard while one replaces the other. */
    record Shards(int needed) implements Redundancy {
        @Override
        public boolean includes(Member member) {
            return member.getShard() != 0;
        }

        @Override
        public boolean suffices(List<Link> links) {
            return links.stream()
                            .map(link -> link.member().getShard())
                            .distinct()
                            .count()
                    >= needed;
        }

        @Override
        public boolean replaced(Link link, List<Link> others, int replicasWanted) {
            return others.stream()
                    .anyMatch(
                            other -> other.member().getShard() == link.member().getShard());
        }

        @Override
        public List<Link> sources(List<Link> inSyncAndUp) {
            return suffices(inSyncAndUp) ? inSyncAndUp : List.of();
        }
    }
}
