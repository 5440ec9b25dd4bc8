package io.stowage.volume;

import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.VolumeRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Changes the record. An unanswered commit is sent again, since only another compare-and-set settles it. */
final class Committer {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Target target;
    private final Scope scope;
    private final String incarnationId;

    Committer(Target target, Scope scope, String incarnationId) {
        this.target = target;
        this.scope = scope;
        this.incarnationId = incarnationId;
    }

    static List<String> inSyncIds(VolumeRecord record) {
        return record.getMembersList().stream()
                .filter(Member::getInSync)
                .map(Member::getReplicaId)
                .toList();
    }

    /** A commit that makes the record this incarnation's, and changes nothing else. */
    CommitRequest.Builder basedOn(VolumeRecord record) {
        return CommitRequest.newBuilder()
                .setNode(target.ports.node())
                .setVolumeName(target.name())
                .setVolumeId(record.getVolumeId())
                .setExpectedEpoch(record.getEpoch())
                .setAttachmentId(target.attachmentId())
                .setIncarnation(incarnationId)
                .addAllInSyncReplicaIds(inSyncIds(record))
                .setServedBootId(record.getAttachment().getServedBootId());
    }

    /** Continues with the live record, whether or not the commit was applied. */
    void commit(CommitRequest.Builder request, Consumer<VolumeRecord> settled) {
        request.putAllMemberGenerations(target.generations.reached()).setIssuedGeneration(target.generations.issued());
        send(request.build(), settled);
    }

    private void send(CommitRequest request, Consumer<VolumeRecord> settled) {
        target.ports
                .records()
                .commit(
                        request,
                        reply -> scope.run(() -> answered(request, reply, settled)),
                        cause -> scope.run(() -> retry(request, "the control plane does not answer", settled)));
    }

    private void answered(CommitRequest request, CommitReply reply, Consumer<VolumeRecord> settled) {
        if (!reply.hasRecord()) {
            retry(request, "the control plane does not know the volume", settled);
            return;
        }
        target.learn(reply.getRecord());
        target.generations.learn(reply.getMemberGenerationsMap());
        // The target raises on while a commit waits, and a replica's report of that may have got there first.
        boolean overtakenByOwnRaise = reply.getRecord().getEpoch() == request.getExpectedEpoch()
                && target.generations.issued() > request.getIssuedGeneration()
                && !target.generations.targetWentBack();
        if (overtakenByOwnRaise) {
            commit(request.toBuilder(), settled);
        } else {
            settled.accept(reply.getRecord());
        }
    }

    private void retry(CommitRequest request, String why, Consumer<VolumeRecord> settled) {
        target.waitingFor("waiting for a commit: " + why);
        scope.schedule(RETRY, () -> send(request, settled));
    }

    boolean isOurs(VolumeRecord record) {
        return record.getIncarnation().equals(incarnationId)
                && record.getAttachment().getId().equals(target.attachmentId());
    }
}
