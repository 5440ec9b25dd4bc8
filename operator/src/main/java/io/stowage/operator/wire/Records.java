package io.stowage.operator.wire;

import io.stowage.crds.Attachment;
import io.stowage.crds.Member;
import io.stowage.crds.Parity;
import io.stowage.crds.Revert;
import io.stowage.crds.Snapshot;
import io.stowage.crds.SnapshotTerms;
import io.stowage.crds.VolumeRecord;
import java.util.List;
import java.util.Optional;

/** Converts a volume's record between the resource's form and the wire's. */
public final class Records {
    /** With the description of its volume, a record must fit a label of 32 KiB. */
    private static final int WIRE_BYTES_MAX = 27 << 10;

    private static final int NAME_OVERHEAD_BYTES = 4;

    private Records() {}

    public static io.stowage.protocol.v1.VolumeRecord toWire(VolumeRecord record) {
        var wire = io.stowage.protocol.v1.VolumeRecord.newBuilder()
                .setVolumeId(record.volumeId())
                .setEpoch(record.epoch())
                .setTargetCommits(record.targetCommits())
                .setIncarnation(record.incarnation())
                .setHalted(record.halted())
                .setSizeBytes(record.sizeBytes())
                .addAllNeededFeatures(record.neededFeatures());
        Attachment attachment = record.attachment();
        if (attachment != null) {
            wire.getAttachmentBuilder()
                    .setId(attachment.id())
                    .setNode(attachment.node())
                    .setExported(attachment.exported())
                    .setServedBootId(attachment.servedBootId())
                    .setFailed(attachment.failed());
        }
        for (Member member : record.members()) {
            wire.addMembersBuilder()
                    .setReplicaId(member.replicaId())
                    .setPoolId(member.poolId())
                    .setNode(member.node())
                    .setInSync(member.inSync())
                    .setBlank(member.blank())
                    .setShard(member.shard());
        }
        Parity parity = record.parity();
        if (parity != null) {
            wire.getParityBuilder()
                    .setDataShards(parity.dataShards())
                    .setParityShards(parity.parityShards())
                    .setMirroredUntil(parity.mirroredUntil());
        }
        Revert revert = record.revert();
        if (revert != null) {
            wire.getRevertBuilder().setSnapshotId(revert.snapshotId());
        }
        for (Snapshot snapshot : record.snapshots()) {
            var entry = wire.addSnapshotsBuilder()
                    .setId(snapshot.id())
                    .setSerial(snapshot.serial())
                    .setSizeBytes(snapshot.sizeBytes())
                    .setTakenUnixMillis(snapshot.takenUnixMillis())
                    .setDeleting(snapshot.deleting());
            SnapshotTerms terms = snapshot.terms();
            if (terms != null && !snapshot.taken() && !snapshot.deleting()) {
                entry.getTermsBuilder()
                        .setHoldSeconds(terms.holdSeconds())
                        .setFreeze(terms.freeze())
                        .setReleasedSerial(terms.releasedSerial())
                        .setRound(terms.round());
            }
        }
        // Names serve only logs and recovery, so they get the room that is left.
        int room = WIRE_BYTES_MAX - wire.build().getSerializedSize();
        for (int i = 0; i < record.snapshots().size(); i++) {
            String name = record.snapshots().get(i).name();
            room -= name.length() + NAME_OVERHEAD_BYTES;
            if (room >= 0) {
                wire.getSnapshotsBuilder(i).setName(name);
            }
        }
        // These come last, since they take no room in a label.
        record.sharers().forEach(sharer -> wire.addSharers(SharerRecords.toWire(sharer)));
        Optional.ofNullable(record.reservations()).map(SharerRecords::toWire).ifPresent(wire::setReservations);
        return wire.build();
    }

    /** Reads the record of a label, which has no sharers. Agents never see which request an attachment answers, so that comes back empty. So does a release, whose hold is over. */
    public static VolumeRecord fromWire(io.stowage.protocol.v1.VolumeRecord wire) {
        var held = wire.getAttachment();
        Attachment attachment = wire.hasAttachment()
                ? new Attachment(
                        held.getId(), held.getNode(), held.getExported(), "", held.getServedBootId(), held.getFailed())
                : null;
        List<Member> members = wire.getMembersList().stream()
                .map(member -> new Member(
                        member.getReplicaId(),
                        member.getPoolId(),
                        member.getNode(),
                        member.getInSync(),
                        member.getBlank(),
                        member.getShard()))
                .toList();
        List<Snapshot> snapshots = wire.getSnapshotsList().stream()
                .map(snapshot -> new Snapshot(
                        snapshot.getId(),
                        snapshot.getName(),
                        snapshot.getSerial(),
                        snapshot.getSizeBytes(),
                        snapshot.getTakenUnixMillis(),
                        snapshot.getDeleting(),
                        snapshot.hasTerms()
                                ? new SnapshotTerms(
                                        snapshot.getTerms().getHoldSeconds(),
                                        snapshot.getTerms().getFreeze(),
                                        0,
                                        "")
                                : null,
                        null))
                .toList();
        return new VolumeRecord(
                wire.getVolumeId(),
                wire.getEpoch(),
                wire.getTargetCommits(),
                attachment,
                wire.getIncarnation(),
                members,
                wire.getHalted(),
                wire.getSizeBytes(),
                snapshots,
                wire.hasRevert() ? new Revert(wire.getRevert().getSnapshotId()) : null,
                wire.getNeededFeaturesList(),
                wire.hasParity()
                        ? new Parity(
                                wire.getParity().getDataShards(),
                                wire.getParity().getParityShards(),
                                wire.getParity().getMirroredUntil())
                        : null,
                List.of(),
                null);
    }
}
