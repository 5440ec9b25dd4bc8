package io.stowage.operator.planner;

import io.stowage.crds.Attachment;
import io.stowage.crds.Durations;
import io.stowage.crds.ReplicaStatus;
import io.stowage.crds.ReplicaStatus.Fate;
import io.stowage.crds.ReplicaStatus.Presence;
import io.stowage.crds.StoragePool;
import io.stowage.crds.VolumeRecord;
import io.stowage.operator.planner.draft.ReplicaDraft;
import io.stowage.operator.planner.draft.SetDraft;
import io.stowage.operator.planner.draft.VolumeDraft;
import io.stowage.operator.planner.placement.Placement;
import io.stowage.operator.planner.view.StatusTimers;
import io.stowage.operator.planner.view.Topic;
import io.stowage.resources.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which members each set of a volume has: adds, retires and removes them. It marks a new volume's first replicas as in
 * sync. After that, only the volume's target changes who is in sync.
 *
 * <p>The replicas that stay are on different nodes. One that leaves may share its node with its replacement.
 */
final class ReplicaRules {
    private static final Duration REPLACE_AFTER_DEFAULT = Duration.ofMinutes(10);
    /** A replica that was never made holds no data, and its volume may be waiting for it, so it is replaced sooner. */
    private static final Duration CREATION_WAIT_MAX = Duration.ofMinutes(1);

    private final VolumeDraft draft;
    private final SetDraft set;
    private final int wanted;
    /** The members that the volume should end up with. */
    private final List<ReplicaDraft> staying = new ArrayList<>();

    private ReplicaRules(VolumeDraft draft, SetDraft set) {
        this.draft = draft;
        this.set = set;
        wanted = set.wanted();
    }

    static void plan(VolumeDraft draft) {
        ParityRules.removeStrayShards(draft);
        List<ReplicaRules> sets = draft.layout().sets().stream()
                .map(set -> new ReplicaRules(draft, set))
                .toList();
        Set<String> timers = new HashSet<>(Set.of(RepairRules.SCRUB_TIMER));
        draft.replicas().forEach(replica -> timers.add(replica.member().replicaId()));
        draft.cluster().timers().keepOnly(draft.volume().name(), timers);
        sets.forEach(rules -> rules.set.members().forEach(rules::timeAbsence));
        sets.forEach(rules -> rules.set.members().forEach(rules::keepIfItFitsNow));
        MoveRules moves = new MoveRules(draft);
        moves.review();
        sets.forEach(ReplicaRules::chooseWhoStays);
        moves.checkAgainst(stayingIn(sets));
        for (ReplicaRules rules : sets) {
            rules.removeUnwanted();
            rules.addMissing();
            rules.removeUnwanted();
        }
        if (!draft.initialized() && !draft.shortfall().isEmpty()) {
            draft.forgetAdded();
        }
        moves.start(stayingIn(sets))
                .ifPresent(replacement -> sets.forEach(rules -> {
                    if (rules.set.members().contains(replacement)) {
                        rules.timeAbsence(replacement);
                        rules.chooseWhoStays();
                    }
                }));
        sets.getLast().followConsumer();
        initialize(
                draft, sets.stream().filter(rules -> !rules.set.initialized()).toList());
        sets.forEach(ReplicaRules::setFates);
    }

    private static List<ReplicaDraft> stayingIn(List<ReplicaRules> sets) {
        return sets.stream().flatMap(rules -> rules.staying.stream()).toList();
    }

    private void timeAbsence(ReplicaDraft replica) {
        if (!away(replica)) {
            replica.setStatus(replica.status().withAwaySince(""));
            return;
        }
        if (replica.status().awaySince().isEmpty()) {
            replica.setStatus(replica.status().withAwaySince(Conditions.timestamp(draft.now())));
        }
        StatusTimers.Age absence = draft.cluster()
                .timers()
                .age(
                        draft.volume(),
                        replica.member().replicaId(),
                        replica.status().awaySince(),
                        draft.now());
        absenceLimit(replica).ifPresent(limit -> {
            boolean unmade = replica.status().presence() == Presence.CREATING && limit.compareTo(CREATION_WAIT_MAX) > 0;
            Duration left = (unmade ? CREATION_WAIT_MAX : limit).minus(absence.elapsed());
            if (left.isPositive()) {
                draft.lookAgainAt(draft.now().plus(left));
            } else {
                replica.setOverdue(!getsAnotherRebuild(replica));
            }
        });
    }

    /** A move must come to an end, even if the volume never replaces a replica. */
    private Optional<Duration> absenceLimit(ReplicaDraft replica) {
        return Durations.parse(draft.spec().replaceAfter(), REPLACE_AFTER_DEFAULT)
                .or(() -> Optional.of(REPLACE_AFTER_DEFAULT).filter(_ -> draft.isMovingIn(replica)));
    }

    /** A temporary replica that has found nowhere to go stays for good, once its own pool can keep it. */
    private void keepIfItFitsNow(ReplicaDraft replica) {
        StoragePool pool = replica.pool();
        if (replica.status().temporary()
                && pool != null
                && draft.volume().usable()
                && set.members().size() <= wanted
                && set.poolChecks().wouldTakeAgain(pool)) {
            replica.setStatus(replica.status().withTemporary(false));
        }
    }

    /**
     * A replica whose rebuild will be retried is not replaced before that retry, however long it waits for a slot,
     * unless its replacement has been added already.
     */
    private boolean getsAnotherRebuild(ReplicaDraft replica) {
        return replica.status().setback() == ReplicaStatus.Setback.RETRYING
                && draft.couldRebuild(replica)
                && set.members().size() <= wanted;
    }

    /**
     * Whether the replica is out of reach, or unable to catch up. A rebuild that makes progress never counts as away.
     */
    private boolean away(ReplicaDraft replica) {
        if (replica.pool() == null || !replica.reachable()) {
            return true;
        }
        if (replica.inSync() || !set.initialized()) {
            return false;
        }
        return replica.status().setback() != null || draft.waitsForRoom(replica);
    }

    private void chooseWhoStays() {
        staying.clear();
        List<ReplicaDraft> candidates = new ArrayList<>(set.members());
        candidates.removeIf(replica -> replica.gone() || replica.leaving() || replica.overdue());
        String home = draft.spec().attachedNodes().stream()
                .findFirst()
                .orElse(draft.spec().preferredNode());
        Comparator<ReplicaDraft> best = Comparator.comparing(draft::isMovingAway)
                .thenComparingInt(ReplicaRules::distanceFromGood)
                .thenComparing(replica -> replica.status().fate() == Fate.RETIRE)
                .thenComparing(replica -> replica.cordoned())
                .thenComparing(replica -> !replica.node().equals(home))
                .thenComparingLong(replica -> staying.stream()
                        .filter(other -> zone(other).equals(zone(replica)))
                        .count());
        while (staying.size() < wanted && !candidates.isEmpty()) {
            ReplicaDraft next = Collections.min(candidates, best);
            candidates.removeIf(replica -> set.excludes(replica, next));
            staying.add(next);
        }
    }

    private static int distanceFromGood(ReplicaDraft replica) {
        if (replica.good()) {
            return 0;
        }
        if (!replica.poolReady()) {
            return 3;
        }
        return replica.member().blank() ? 2 : 1;
    }

    private String zone(ReplicaDraft replica) {
        return draft.cluster().node(replica.node()).zone();
    }

    /**
     * Without a source nothing can be rebuilt, and any stale replica may be needed for a salvage, so none is added or
     * removed.
     */
    private boolean hasNoSource() {
        return draft.initialized() && !draft.readable();
    }

    private List<ReplicaDraft> goodAndStaying() {
        return staying.stream().filter(ReplicaDraft::good).toList();
    }

    /** If every replica is given up and the shards are not, an empty replica is what a salvage needs. */
    private boolean mayAdd() {
        boolean onlyShardsLeft = set.mirrors()
                && draft.layout().hasParity()
                && set.members().stream()
                        .allMatch(replica -> replica.gone() || replica.member().blank());
        return (!hasNoSource() || onlyShardsLeft) && (set.mirrors() || ParityRules.mayAddShards(draft));
    }

    private void addMissing() {
        int membersMax =
                draft.layout().shards().isPresent() ? VolumeRecord.PARITY_MEMBERS_MAX : VolumeRecord.MEMBERS_MAX;
        int missing =
                Math.min(wanted - staying.size(), membersMax - draft.replicas().size());
        if (missing <= 0 || !mayAdd()) {
            return;
        }
        // A replica that left the consumer's node would only have to be brought back.
        boolean onConsumer = hasMemberOn(consumer());
        Placement.Choice choice = Placement.choose(
                set.poolChecks(onConsumer ? consumer() : draft.spec().preferredNode()),
                set.poolsWithoutMember().stream()
                        .filter(pool -> !outOfTargetsReach(pool.getSpec().node()))
                        .toList(),
                missing,
                staying.stream().map(ReplicaDraft::node).toList());
        if (draft.shortfall().isEmpty()) {
            draft.setShortfall(choice.shortfall());
        }
        if (!choice.shortfall().isEmpty() && !set.initialized()) {
            return;
        }
        for (StoragePool pool : choice.pools()) {
            ReplicaDraft replica = draft.add(pool, set.vacancy(staying));
            timeAbsence(replica);
            staying.add(replica);
            if (set.initialized()) {
                draft.addEvent(Event.normal(
                        "ReplicaAdded",
                        "added "
                                + (set.mirrors()
                                        ? "a replica"
                                        : replica.member().title()) + " on pool " + pool.name()));
            }
        }
    }

    private boolean hasMemberOn(String node) {
        return set.members().stream().anyMatch(replica -> replica.node().equals(node));
    }

    /** The cause is likely to be the network, so another pool of that node would fare no better. */
    private boolean outOfTargetsReach(String node) {
        return draft.replicas().stream()
                .anyMatch(replica ->
                        replica.node().equals(node) && replica.status().setback() == ReplicaStatus.Setback.UNREACHABLE);
    }

    /** The node that should get a replica because it uses the volume; empty if there is none. */
    private String consumer() {
        Attachment attachment = draft.attachment();
        return set.mirrors()
                        && draft.spec().locality()
                        && attachment != null
                        && attachment.answers(draft.spec().attachment())
                ? attachment.node()
                : "";
    }

    /**
     * Adds an extra replica on the consumer's node. Once that is in sync, another replica retires.
     */
    private void followConsumer() {
        String node = consumer();
        boolean atRest = goodAndStaying().size() == wanted && set.members().size() == wanted;
        if (node.isEmpty() || !atRest || hasMemberOn(node)) {
            return;
        }
        draft.wakeOn(Topic.SPACE);
        Placement.Choice choice = Placement.chooseOn(node, set.poolChecks());
        for (StoragePool pool : choice.pools()) {
            timeAbsence(draft.add(pool, 0));
            draft.addEvent(Event.normal(
                    "ReplicaAdded", "added a replica on pool " + pool.name() + ", where the volume is used"));
        }
        if (!choice.shortfall().isEmpty()) {
            draft.addRemark(
                    "no replica can move to " + node + ": " + choice.shortfall().text());
            draft.obstacles().addAll(choice.shortfall().obstacles());
        }
    }

    private boolean stays(ReplicaDraft replica) {
        boolean arriving = !replica.inSync()
                && replica.node().equals(consumer())
                && staying.stream().noneMatch(other -> other.node().equals(replica.node()))
                && !(replica.gone() || replica.leaving() || replica.cordoned() || replica.overdue());
        return arriving || staying.contains(replica);
    }

    /** A stale replica stays until its replacement is in sync: if it returns first, it has less to catch up on. */
    private void removeUnwanted() {
        if (hasNoSource()) {
            return;
        }
        for (ReplicaDraft replica : set.members()) {
            boolean useless =
                    replica.gone() || set.replaces(replica.member().blank() ? staying : goodAndStaying(), replica);
            if (useless && !replica.inSync() && !stays(replica)) {
                draft.remove(replica);
                draft.addEvent(Event.normal(
                        "ReplicaRemoved",
                        "removed " + replica.title() + (replica.gone() ? ": " + replica.goneBecause() : "")));
            }
        }
    }

    /** Empty members agree, so the first ones are in sync as soon as they all exist. */
    private static void initialize(VolumeDraft draft, List<ReplicaRules> newSets) {
        if (draft.revert() == null && newSets.stream().allMatch(ReplicaRules::complete)) {
            newSets.forEach(rules -> draft.layout().initialize(rules.set));
        }
    }

    private boolean complete() {
        return staying.size() >= wanted
                && set.members().containsAll(staying)
                && set.members().stream().allMatch(ReplicaDraft::reachable);
    }

    private void setFates() {
        for (ReplicaDraft replica : set.members()) {
            boolean retires = !stays(replica) && set.replaces(goodAndStaying(), replica);
            replica.setStatus(
                    replica.status().withFate(replica.gone() ? Fate.GONE : retires ? Fate.RETIRE : Fate.STAY));
        }
    }
}
