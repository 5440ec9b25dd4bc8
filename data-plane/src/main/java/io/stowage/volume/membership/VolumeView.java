package io.stowage.volume.membership;

import io.stowage.protocol.v1.Member;
import io.stowage.protocol.v1.Peer;
import io.stowage.protocol.v1.TargetAssignment;
import io.stowage.protocol.v1.VolumeRecord;

/** What a target knows of its volume: the latest assignment, the newest record that it has heard of, and the size. */
public final class VolumeView {
    private final String node;
    private final String bootId;
    private final String attachmentId;
    private final Runnable reportChanged;
    private TargetAssignment assignment;
    private VolumeRecord record;
    private long sizeBytes;

    public VolumeView(String node, String bootId, TargetAssignment assignment, Runnable reportChanged) {
        this.node = node;
        this.bootId = bootId;
        this.assignment = assignment;
        this.reportChanged = reportChanged;
        this.record = assignment.getRecord();
        this.attachmentId = record.getAttachment().getId();
        this.sizeBytes = assignment.getVolume().getSizeBytes();
    }

    /** Assignments can lag behind the answers to commits, so an older record in one is ignored. */
    public void update(TargetAssignment later) {
        assignment = later;
        if (later.getRecord().getEpoch() > record.getEpoch()) {
            record = later.getRecord();
        }
    }

    /**
     * Takes the record that answered a commit. It replaces even one with a higher epoch, since the control plane may
     * have been restored from a backup. But the assignment's record wins if it is this one plus later changes by the
     * planner.
     */
    void commitAnswered(VolumeRecord live) {
        VolumeRecord assigned = assignment.getRecord();
        boolean overtaken = assigned.getEpoch() > live.getEpoch()
                && assigned.getTargetCommits() == live.getTargetCommits()
                && assigned.getIncarnation().equals(live.getIncarnation());
        record = overtaken ? assigned : live;
    }

    /** Call only when every replica will have this size before a request reaches it. */
    void grow(long bytes) {
        if (bytes > sizeBytes) {
            sizeBytes = bytes;
            reportChanged.run();
        }
    }

    public TargetAssignment assignment() {
        return assignment;
    }

    /** This may be ahead of {@link Membership#record}, which is the one that the target acts on. */
    public VolumeRecord newestRecord() {
        return record;
    }

    public String name() {
        return assignment.getVolume().getName();
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    public String attachmentId() {
        return attachmentId;
    }

    String node() {
        return node;
    }

    String bootId() {
        return bootId;
    }

    boolean isLocal(Member member) {
        return member.getNode().equals(node);
    }

    /** What the planner says about a replica. All fields are at their defaults if it says nothing. */
    public Peer peer(String replicaId) {
        return assignment.getPeersList().stream()
                .filter(peer -> peer.getReplicaId().equals(replicaId))
                .findFirst()
                .orElse(Peer.getDefaultInstance());
    }
}
