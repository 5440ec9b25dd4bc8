package io.stowage.replica;

import static io.stowage.store.StoredReplica.BLOCK_BYTES;
import static io.stowage.store.StoredReplica.SIZE_BYTES_MAX;
import static io.stowage.store.StoredReplica.TRANSFER_BYTES_MAX;

/** Rejects requests that break the contract of a {@code StoredReplica}, since the store trusts its callers. */
final class RequestChecks {
    private static final int UNMAP_BYTES_MAX = (1 << 30) + BLOCK_BYTES;

    private RequestChecks() {}

    static void check(Request request, long layerBytes) throws MalformedFrameException {
        long offset = request.offset();
        int payloadBytes = request.payload().readableBytes();
        boolean head = request.layer() == Request.HEAD;
        boolean inside = offset >= 0 && offset < layerBytes && offset % BLOCK_BYTES == 0;
        boolean page = offset >= 0 && offset < SIZE_BYTES_MAX && offset % GranulePages.SPAN_BYTES == 0;
        boolean valid = switch (request.op()) {
            case READ, INSPECT, DIGEST, POISON -> inside && fits(request, TRANSFER_BYTES_MAX, layerBytes);
            case WRITE, WRITE_DURABLE ->
                inside && fits(request, TRANSFER_BYTES_MAX, layerBytes) && payloadBytes == request.length();
            case UNMAP -> inside && fits(request, UNMAP_BYTES_MAX, layerBytes);
            case MAPPING -> inside;
            case GET_MARKS, GET_ALLOCATED, ADD_MARKS -> page;
            case GET_CHANGED -> page && payloadBytes == Long.BYTES;
            case REVERT -> !head && payloadBytes == Long.BYTES;
            case LIST_CHANGES -> offset == 0 && request.length() == 0;
            case TAKE_SNAPSHOT, DELETE_SNAPSHOT -> !head;
            case JOIN, SCSI_COMMAND, SCSI_READ, SCSI_CONTROL -> false;
            case OPEN, PING, FLUSH, OPEN_MARK_WINDOW, CLEAR_MARKS, STORE_LABEL, CLEAR_LOST_CACHE, CLEAR_SUMS_UNSURE ->
                head;
        };
        if (!valid) {
            throw new MalformedFrameException(request.op() + " is not valid for " + offset + "+" + request.length()
                    + " of layer " + request.layer());
        }
    }

    private static boolean fits(Request request, int lengthMax, long layerBytes) {
        int length = request.length();
        return length > 0
                && length <= lengthMax
                && length % BLOCK_BYTES == 0
                && length <= layerBytes - request.offset();
    }
}
