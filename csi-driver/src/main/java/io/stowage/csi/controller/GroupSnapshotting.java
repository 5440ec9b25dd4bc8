package io.stowage.csi.controller;

import io.grpc.Status;
import io.stowage.crds.BlockSnapshot;
import io.stowage.crds.BlockSnapshotSpec;
import io.stowage.crds.Names;
import io.stowage.crds.SnapshotGroup;
import io.stowage.csi.Calls;
import io.stowage.csi.Refusal;
import io.stowage.csi.v1.CreateVolumeGroupSnapshotRequest;
import io.stowage.csi.v1.VolumeGroupSnapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes, finds and deletes groups of snapshots. A group is nothing but its members, which are made one by one. */
final class GroupSnapshotting {
    private final Cluster cluster;
    private final Watches<BlockSnapshot> watches;

    GroupSnapshotting(Cluster cluster, Watches<BlockSnapshot> watches) {
        this.cluster = cluster;
        this.watches = watches;
    }

    /** Succeeds only once every member is taken. A group that has failed leaves nothing, so that a retry starts anew. */
    VolumeGroupSnapshot take(CreateVolumeGroupSnapshotRequest request) {
        String name = Volumes.resourceName(request.getName());
        ParameterReview review = new ParameterReview("VolumeGroupSnapshotClass");
        List<BlockSnapshot> wanted =
                wanted(name, request.getSourceVolumeIdsList(), review.readSnapshotClass(request.getParametersMap()));
        List<Watches<BlockSnapshot>.Watch> opened =
                wanted.stream().map(member -> watches.open(member.name())).toList();
        try {
            return Volumes.retrying(() -> {
                List<BlockSnapshot> members = createMissing(name, wanted, review);
                for (int i = 0; i < members.size() && members.stream().noneMatch(BlockSnapshot::failed); i++) {
                    members.set(
                            i,
                            opened.get(i)
                                    .until(members.get(i), member -> !member.undecided())
                                    .orElseThrow(Cluster::conflict));
                }
                return answer(name, members);
            });
        } finally {
            opened.forEach(Watches.Watch::close);
        }
    }

    private static List<BlockSnapshot> wanted(String name, List<String> volumeIds, boolean freeze) {
        if (volumeIds.isEmpty()) {
            throw Refusal.invalid("source_volume_ids is required");
        }
        for (String volumeId : volumeIds) {
            if (!Names.validForVolume(Calls.required("each of source_volume_ids", volumeId))) {
                throw Volumes.missing(volumeId);
            }
        }
        try {
            return SnapshotGroup.members(name, volumeIds, freeze);
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid(String.valueOf(e.getMessage()));
        }
    }

    /** Returns the members in the order of {@code wanted}. */
    private List<BlockSnapshot> createMissing(String name, List<BlockSnapshot> wanted, ParameterReview review) {
        Map<String, BlockSnapshotSpec> specs =
                wanted.stream().collect(Collectors.toMap(BlockSnapshot::name, BlockSnapshot::getSpec));
        Map<String, BlockSnapshot> found = cluster.snapshots().stream()
                .filter(snapshot -> snapshot.groupName().equals(name) || specs.containsKey(snapshot.name()))
                .collect(Collectors.toMap(BlockSnapshot::name, snapshot -> snapshot));
        for (BlockSnapshot snapshot : found.values()) {
            if (!snapshot.isMarkedForDeletion() && !snapshot.getSpec().equals(specs.get(snapshot.name()))) {
                throw Refusal.exists(
                        snapshot.groupName().equals(name)
                                ? "group " + name + " exists, with other volumes or parameters"
                                : "snapshot " + snapshot.name() + " exists, and is not in group " + name);
            }
        }
        refuseIfBroken(name, found.values());
        if (found.size() < wanted.size()) {
            if (found.values().stream().anyMatch(Snapshotting::taken)) {
                throw lostMembers(name);
            }
            for (BlockSnapshot member : wanted) {
                String volumeId = member.getSpec().volume();
                if (Volumes.find(cluster, volumeId)
                        .filter(volume -> !volume.isMarkedForDeletion())
                        .isEmpty()) {
                    deleteAll(found.values());
                    throw Volumes.missing(volumeId);
                }
            }
        }
        List<BlockSnapshot> members = new ArrayList<>();
        for (BlockSnapshot member : wanted) {
            members.add(Objects.requireNonNullElseGet(
                    found.get(member.name()),
                    () -> Snapshotting.create(cluster, BlockSnapshot.of(member.name(), member.getSpec()))));
        }
        if (found.isEmpty()) {
            review.event().ifPresent(event -> cluster.publish(members.getFirst(), event));
        }
        return members;
    }

    /** After a final error the snapshotter assumes that nothing exists. So what was never taken is deleted here. */
    private void refuseIfBroken(String name, Collection<BlockSnapshot> members) {
        Optional<BlockSnapshot> failed = members.stream()
                .filter(member -> member.failed() && !member.isMarkedForDeletion())
                .findFirst();
        if (failed.isEmpty() && members.stream().noneMatch(BlockSnapshot::isMarkedForDeletion)) {
            return;
        }
        if (members.stream().noneMatch(Snapshotting::taken)) {
            deleteAll(members);
        }
        throw failed.map(member -> Refusal.precondition("snapshot " + member.name() + " has failed: "
                        + member.status().message()))
                .orElseGet(
                        () -> new Refusal(Status.Code.ABORTED, "an earlier group " + name + " is still being deleted"));
    }

    private VolumeGroupSnapshot answer(String name, List<BlockSnapshot> members) {
        refuseIfBroken(name, members);
        return describe(name, members);
    }

    VolumeGroupSnapshot get(String groupId, List<String> snapshotIds) {
        List<BlockSnapshot> members = membersOf(groupId, snapshotIds);
        if (members.isEmpty()) {
            throw Refusal.notFound("there is no group of snapshots named '" + groupId + "'");
        }
        if (members.size() < namesIn(members.getFirst()).size()) {
            throw lostMembers(groupId);
        }
        return describe(groupId, members);
    }

    void delete(String groupId, List<String> snapshotIds) {
        deleteAll(membersOf(groupId, snapshotIds));
        deleteAll(cluster.snapshots().stream()
                .filter(snapshot -> wasMember(snapshot, groupId))
                .toList());
    }

    /** A recovery brings a member back under its name, but without its group. */
    private static boolean wasMember(BlockSnapshot snapshot, String groupId) {
        return !Names.annotation(snapshot, Names.RECOVERED_ANNOTATION).isEmpty()
                && snapshot.name()
                        .equals(SnapshotGroup.memberName(
                                groupId, snapshot.getSpec().volume()));
    }

    /** Those that are not being deleted. The caller's list may be empty, and must otherwise be the group's. */
    private List<BlockSnapshot> membersOf(String groupId, List<String> snapshotIds) {
        Calls.required("group_snapshot_id", groupId);
        List<BlockSnapshot> members = cluster.snapshots().stream()
                .filter(snapshot -> snapshot.groupName().equals(groupId) && !snapshot.isMarkedForDeletion())
                .toList();
        for (BlockSnapshot member : members) {
            if (!snapshotIds.isEmpty() && !Set.copyOf(snapshotIds).equals(Set.copyOf(namesIn(member)))) {
                throw Refusal.invalid("snapshot_ids does not match group " + groupId + ", which has "
                        + String.join(", ", namesIn(member)));
            }
        }
        return members;
    }

    private static List<String> namesIn(BlockSnapshot member) {
        return Objects.requireNonNull(member.getSpec().group()).snapshots();
    }

    private void deleteAll(Collection<BlockSnapshot> members) {
        members.forEach(member -> Snapshotting.delete(cluster, member.name()));
    }

    private static Refusal lostMembers(String name) {
        return Refusal.precondition("some snapshots of group " + name + " have been deleted");
    }

    private static VolumeGroupSnapshot describe(String name, List<BlockSnapshot> members) {
        VolumeGroupSnapshot.Builder group = VolumeGroupSnapshot.newBuilder()
                .setGroupSnapshotId(name)
                .setReadyToUse(members.stream().allMatch(BlockSnapshot::ready));
        for (BlockSnapshot member : members.stream()
                .sorted(Comparator.comparing(BlockSnapshot::name))
                .toList()) {
            if (!Snapshotting.taken(member)) {
                String why = member.status().message();
                throw Refusal.unavailable("group " + name + " is not taken yet: "
                        + (why.isEmpty() ? Volumes.OPERATOR_NOT_ANSWERING : why));
            }
            group.addSnapshots(Snapshotting.describe(member).toBuilder().setGroupSnapshotId(name));
        }
        return group.setCreationTime(group.getSnapshots(0).getCreationTime()).build();
    }
}
