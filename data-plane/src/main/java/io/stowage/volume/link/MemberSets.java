package io.stowage.volume.link;

import io.stowage.loop.Countdown;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.VolumeRecord;
import io.stowage.replica.Op;
import java.util.List;

/** All of a volume's sets: its replicas, and with parity its shards. The record and the snapshots cover them alike. */
public final class MemberSets {
    private final List<ReplicaSet> sets;

    public MemberSets(VolumeRecord record) {
        ReplicaSet replicas = new ReplicaSet(new Redundancy.Copies());
        sets = record.hasParity()
                ? List.of(
                        replicas,
                        new ReplicaSet(new Redundancy.Shards(record.getParity().getDataShards())))
                : List.of(replicas);
    }

    /** The replicas are first. */
    public List<ReplicaSet> sets() {
        return sets;
    }

    /** False for a shard of a volume that is still a mirror. The target leaves such a member alone. */
    public boolean includes(Member member) {
        return sets.stream().anyMatch(set -> set.redundancy().includes(member));
    }

    public ReplicaSet setOf(Link link) {
        return sets.stream()
                .filter(set -> set.redundancy().includes(link.member()))
                .findFirst()
                .orElseThrow();
    }

    public List<Link> inSync() {
        return sets.stream().flatMap(set -> set.inSync().stream()).toList();
    }

    public List<Link> inSyncAndUp() {
        return inSync().stream().filter(Link::up).toList();
    }

    /** Whether every set has enough of these links to hold its content. */
    public boolean suffice(List<Link> links) {
        return sets.stream().allMatch(set -> set.redundancy().suffices(set.among(links)));
    }

    /** See {@link ReplicaSet#settle}. */
    public void settle(List<Link> links) {
        sets.forEach(set -> set.settle(set.among(links)));
    }

    public boolean settled() {
        return sets.stream().allMatch(ReplicaSet::settled);
    }

    /** Continues when all sets are settled at once. */
    public void whenSettled(Runnable next) {
        sets.stream()
                .filter(set -> !set.settled())
                .findFirst()
                .ifPresentOrElse(set -> set.whenSettled(() -> whenSettled(next)), next);
    }

    public boolean admissionPending() {
        return sets.stream().anyMatch(ReplicaSet::admissionPending);
    }

    public void stopJoining() {
        sets.forEach(ReplicaSet::stopJoining);
    }

    public void flush(Runnable next) {
        Countdown flushes = new Countdown(next);
        sets.forEach(set -> set.sendToAll(Op.FLUSH, flushes.step()));
        flushes.start();
    }
}
