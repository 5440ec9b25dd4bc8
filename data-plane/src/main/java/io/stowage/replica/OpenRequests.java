package io.stowage.replica;

import com.google.protobuf.InvalidProtocolBufferException;
import io.stowage.protocol.v1.OpenRequest;

/** Reads a stream's opening: its first request, which names the replica. All methods borrow the payload. */
public final class OpenRequests {
    private OpenRequests() {}

    public static OpenRequest parse(Request opening) throws MalformedFrameException {
        try {
            return OpenRequest.parseFrom(opening.payload().nioBuffer());
        } catch (InvalidProtocolBufferException e) {
            throw new MalformedFrameException(String.valueOf(e.getMessage()));
        }
    }

    /**
     * For code that only forwards the request. Empty if it is malformed, in which case the replica will end the stream.
     */
    public static String replicaIdOrEmpty(Request opening) {
        try {
            return parse(opening).getReplicaId();
        } catch (MalformedFrameException _) {
            return "";
        }
    }

    /** False if it is malformed. */
    public static boolean isOfShard(Request opening) {
        try {
            OpenRequest request = parse(opening);
            return request.getLabel().getRecord().getMembersList().stream()
                    .anyMatch(member ->
                            member.getShard() != 0 && member.getReplicaId().equals(request.getReplicaId()));
        } catch (MalformedFrameException _) {
            return false;
        }
    }
}
