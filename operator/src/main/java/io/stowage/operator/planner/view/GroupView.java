package io.stowage.operator.planner.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockVolume;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotGroup;
import io.stowage.crds.SnapshotHold;
import io.stowage.crds.SnapshotOutcome;
import io.stowage.crds.TargetStatus;
import io.stowage.protocol.Features;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The members of one group of snapshots, with what their volumes say of them.
 *
 * <p>Each target takes its snapshot and goes on holding writes. Once all have reported that, each is released with a
 * <em>round</em>, which names all those holds. A target commits the round only if it hears of it while it still holds.
 * So if all commit the same round, all were holding when that round was first issued.
 */
public final class GroupView {
    /** The volume is null until the snapshot is bound to it, and the entry until the volume's record has one. */
    public record Member(
            BlockSnapshot resource,
            @Nullable BlockVolume volume,
            @Nullable Snapshot entry) {
        public boolean taken() {
            return entry != null && entry.taken();
        }

        /** The serial of its hold, present or past. Zero if none is known. */
        public long holdSerial() {
            if (entry == null || volume == null) {
                return 0;
            }
            TargetStatus target = volume.status().target();
            SnapshotHold hold = target == null ? null : target.hold();
            return !entry.taken() && hold != null && hold.snapshotId().equals(entry.id())
                    ? hold.serial()
                    : entry.serial();
        }

        String committedRound() {
            SnapshotOutcome outcome = entry == null ? null : entry.outcome();
            return outcome == null ? "" : outcome.round();
        }
    }

    private static final String NO_OUTCOME = "its volume's agent or gateway lacks the feature "
            + Features.SNAPSHOT_GROUPS + ", or its record was recovered meanwhile";

    private final SnapshotGroup group;
    private final List<Member> members = new ArrayList<>();
    private final List<String> absent = new ArrayList<>();

    public GroupView(SnapshotGroup group, ClusterView cluster) {
        this.group = group;
        for (String name : group.snapshots()) {
            BlockSnapshot resource = cluster.snapshots().named(name).orElse(null);
            if (resource == null) {
                absent.add("snapshot " + name);
                continue;
            }
            members.add(member(resource, cluster));
            String volume = resource.getSpec().volume();
            if (resource.status().volumeId().isEmpty()
                    && cluster.volumes().named(volume).isEmpty()) {
                absent.add("volume " + volume);
            }
        }
    }

    /** Empty for a snapshot that is in no group. */
    public static Optional<GroupView> of(BlockSnapshot snapshot, ClusterView cluster) {
        return Optional.ofNullable(snapshot.getSpec().group()).map(group -> new GroupView(group, cluster));
    }

    private static Member member(BlockSnapshot resource, ClusterView cluster) {
        String volumeId = resource.status().volumeId();
        Optional<BlockVolume> volume =
                volumeId.isEmpty() ? Optional.empty() : cluster.volumes().withId(volumeId);
        Optional<Snapshot> entry = volume.map(found -> found.status().record())
                .flatMap(record -> record.snapshot(resource.status().snapshotId()));
        return new Member(resource, volume.orElse(null), entry.orElse(null));
    }

    public SnapshotGroup group() {
        return group;
    }

    /** Those that exist, by name. */
    public List<Member> members() {
        return members;
    }

    /**
     * Whether this member decides the fate of all. The others copy its status, so that two members cannot come to
     * different verdicts from different views.
     */
    public boolean isDecidedBy(String snapshot) {
        return group.snapshots().indexOf(snapshot) == 0;
    }

    /** The deciding member, if it exists and belongs to this group. */
    public Optional<BlockSnapshot> decider() {
        return own().filter(resource -> isDecidedBy(resource.name())).findFirst();
    }

    /** The members' resources, without those that only have a member's name. */
    public Stream<BlockSnapshot> own() {
        return members.stream()
                .map(Member::resource)
                .filter(resource -> group.equals(resource.getSpec().group()));
    }

    /** A snapshot or a volume that the group needs, and that does not exist. It may yet be made. It is the last of them,
     * so that the members' messages do not change with each one that is made. */
    public Optional<String> absent() {
        return absent.reversed().stream().findFirst();
    }

    /** Whether any volume's record has its member. */
    public boolean started() {
        return members.stream().anyMatch(member -> member.entry() != null);
    }

    /** Names the members' holds. Empty until each has reported one. */
    public Optional<String> round() {
        if (!absent.isEmpty() || members.stream().anyMatch(member -> member.holdSerial() == 0)) {
            return Optional.empty();
        }
        String holds = members.stream()
                .map(member -> member.resource().status().snapshotId() + "/" + member.holdSerial())
                .collect(Collectors.joining(" "));
        return Optional.of(UUID.nameUUIDFromBytes(holds.getBytes(UTF_8)).toString());
    }

    /** Whether all members are taken, and are of one instant. */
    public boolean consistent() {
        return absent.isEmpty()
                && members.stream().allMatch(Member::taken)
                && failure().isEmpty();
    }

    /** Why the group can no longer become consistent. */
    public Optional<String> failure() {
        Set<String> volumes = new HashSet<>();
        Set<String> rounds = new HashSet<>();
        for (Member member : members) {
            Optional<String> failure = failureOf(member);
            if (failure.isPresent()) {
                return failure;
            }
            String volume = member.resource().getSpec().volume();
            if (!volumes.add(volume)) {
                return Optional.of("two of its snapshots are of volume " + volume);
            }
            if (member.taken()) {
                rounds.add(member.committedRound());
            }
        }
        return rounds.size() > 1
                ? Optional.of("a volume was opened anew while its snapshots were taken")
                : Optional.empty();
    }

    private Optional<String> failureOf(Member member) {
        BlockSnapshot resource = member.resource();
        String title = "snapshot " + resource.name();
        if (!group.equals(resource.getSpec().group())) {
            return Optional.of(title + " is not in this group, or lists other members");
        }
        if (resource.isMarkedForDeletion()) {
            return Optional.of(title + " was deleted");
        }
        if (resource.failed()) {
            return Optional.of(title + ": " + resource.status().message());
        }
        return Optional.ofNullable(member.entry())
                .filter(Snapshot::taken)
                .flatMap(entry -> unmetTerms(resource, entry))
                .map(problem -> title + ": " + problem);
    }

    /** Why a taken snapshot is not what its resource asks for, as far as its own entry shows. */
    public static Optional<String> unmetTerms(BlockSnapshot resource, Snapshot entry) {
        SnapshotOutcome outcome =
                Objects.requireNonNullElse(entry.outcome(), new SnapshotOutcome("", false, NO_OUTCOME));
        boolean unreleased =
                resource.getSpec().group() != null && outcome.round().isEmpty();
        boolean unfrozen = resource.getSpec().freeze() && !outcome.frozen();
        return unreleased || unfrozen ? Optional.of(outcome.problem()) : Optional.empty();
    }
}
