package io.stowage.volume.membership;

import io.stowage.loop.Scope;
import io.stowage.protocol.v1.CommitReply;
import io.stowage.protocol.v1.CommitRequest;
import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.VolumeRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Sends one incarnation's commits. An unanswered commit may or may not have been applied, and only an answer tells
 * which. So it is sent again until one comes; the compare-and-set makes that safe.
 */
public final class Committer {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final VolumeView volume;
    private final MemberGenerations generations;
    private final WaitReason waitReason;
    private final CommitPort records;
    private final Scope scope;
    private final String incarnationId;

    public Committer(
            VolumeView volume,
            MemberGenerations generations,
            WaitReason waitReason,
            CommitPort records,
            Scope scope,
            String incarnationId) {
        this.volume = volume;
        this.generations = generations;
        this.waitReason = waitReason;
        this.records = records;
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
    public CommitRequest.Builder basedOn(VolumeRecord record) {
        return CommitRequest.newBuilder()
                .setNode(volume.node())
                .setVolumeName(volume.name())
                .setVolumeId(record.getVolumeId())
                .setExpectedEpoch(record.getEpoch())
                .setAttachmentId(volume.attachmentId())
                .setIncarnation(incarnationId)
                .addAllInSyncReplicaIds(inSyncIds(record))
                .setServedBootId(record.getAttachment().getServedBootId());
    }

    /** Continues with the live record, whether or not the commit was applied. */
    public void commit(CommitRequest.Builder request, Consumer<VolumeRecord> next) {
        request.putAllMemberGenerations(generations.reached()).setIssuedGeneration(generations.issued());
        send(request.build(), next);
    }

    private void send(CommitRequest request, Consumer<VolumeRecord> next) {
        records.commit(
                request,
                reply -> scope.run(() -> answered(request, reply, next)),
                cause -> scope.run(() -> retry(request, "the control plane does not answer", next)));
    }

    private void answered(CommitRequest request, CommitReply reply, Consumer<VolumeRecord> next) {
        if (!reply.hasRecord()) {
            retry(request, "the control plane does not know the volume", next);
            return;
        }
        volume.commitAnswered(reply.getRecord());
        generations.learn(reply.getMemberGenerationsMap());
        // Generations rise while a commit is in flight. If a replica's report of a new one arrived first, the control
        // plane refused this commit, as if the target had gone back in time.
        boolean overtakenByOwnRaise = reply.getRecord().getEpoch() == request.getExpectedEpoch()
                && generations.issued() > request.getIssuedGeneration()
                && !generations.targetWentBack();
        if (overtakenByOwnRaise) {
            commit(request.toBuilder(), next);
        } else {
            next.accept(reply.getRecord());
        }
    }

    private void retry(CommitRequest request, String why, Consumer<VolumeRecord> next) {
        waitReason.set("waiting for a commit: " + why);
        scope.schedule(RETRY, () -> send(request, next));
    }

    public boolean isOurs(VolumeRecord record) {
        return record.getIncarnation().equals(incarnationId)
                && record.getAttachment().getId().equals(volume.attachmentId());
    }
}
