package io.stowage.replica;

import org.jspecify.annotations.Nullable;

/** What a target can ask of a replica, and a forwarder of a target. The codes are on the wire. */
public enum Op {
    /** First on every stream: fences older streams. Takes an OpenRequest and gives an OpenReply. */
    OPEN(1),
    READ(2),
    WRITE(3),
    /** A write that is durable once it is answered. It does not flush others. */
    WRITE_DURABLE(4),
    UNMAP(5),
    FLUSH(6),
    /** Gives one byte that tells whether the offset is mapped, and eight with the length of its run. */
    MAPPING(7),
    /** Gives a {@link BlockSurvey} with the blocks' data. */
    INSPECT(8),
    /** Gives a {@link BlockSurvey} with the blocks' digests. */
    DIGEST(9),
    /** Makes the blocks read as errors. A repair sends it for blocks that have no good copy. */
    POISON(10),
    /** Gives the dirty marks, as the page of {@link GranulePages} that starts at the offset. */
    GET_MARKS(11),
    /** Like GET_MARKS, for the granules that are not holes. */
    GET_ALLOCATED(12),
    /** Takes a page of granules, and marks them durably. */
    ADD_MARKS(13),
    /** Starts to note which marks are set from now on. */
    OPEN_MARK_WINDOW(14),
    /** Clears the marks that were not set again since OPEN_MARK_WINDOW. */
    CLEAR_MARKS(15),
    /** Takes a ReplicaLabel. */
    STORE_LABEL(16),
    /** Says that the replica again has every write that a power cut may have taken from it. */
    CLEAR_LOST_CACHE(17),
    /** Says that every block whose checksum a power cut left in doubt has been rewritten. */
    CLEAR_SUMS_UNSURE(18),
    /** Durably keeps the present content as the snapshot that the request's layer names. */
    TAKE_SNAPSHOT(19),
    DELETE_SNAPSHOT(20),
    /** Like GET_MARKS, for where the layer may differ from another, whose serial is the payload's eight bytes. */
    GET_CHANGED(21),
    /**
     * Durably gives the head the content of the snapshot that the layer names, and marks what that changes. It runs
     * alone. The payload's eight bytes are the count of commits for the label's LastRevert.
     */
    REVERT(22),
    /** Takes a {@link ChangeQuery} and gives a {@link ChangeList}. Needs the feature {@code changed-blocks}. */
    LIST_CHANGES(23),
    /** Does nothing. Its answer shows that no later target has fenced the replica. Needs {@code shared-volumes}. */
    PING(24),
    /** First on a forwarder's stream, which leads to a target and carries only the next three. See ForwardedFrames. */
    JOIN(25),
    SCSI_COMMAND(26),
    /** A command without data that only reads. It may fall behind later requests. */
    SCSI_READ(27),
    /** A login, a logout, an abort or a reset. */
    SCSI_CONTROL(28);

    private static final Op[] ALL = values();

    final int code;

    Op(int code) {
        this.code = code;
    }

    static @Nullable Op ofCode(int code) {
        for (Op op : ALL) {
            if (op.code == code) {
                return op;
            }
        }
        return null;
    }
}
