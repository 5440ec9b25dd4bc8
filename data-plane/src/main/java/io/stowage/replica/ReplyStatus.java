package io.stowage.replica;

import io.stowage.store.StoreStatus;
import org.jspecify.annotations.Nullable;

/** How a request to a replica ended. The codes are on the wire. */
public enum ReplyStatus {
    OK(0),
    CORRUPT(1),
    NO_SPACE(2),
    /** The replica is of no more use on this stream. The payload may say why, in UTF-8. */
    FAILED(3),
    /** The replica knows a newer record than the sender's. */
    STALE(4),
    /** To a forwarder: the payload starts with the command's SCSI status. */
    SCSI_STATUS(5);

    private static final ReplyStatus[] ALL = values();

    final int code;

    ReplyStatus(int code) {
        this.code = code;
    }

    static @Nullable ReplyStatus ofCode(int code) {
        for (ReplyStatus status : ALL) {
            if (status.code == code) {
                return status;
            }
        }
        return null;
    }

    static ReplyStatus of(StoreStatus status) {
        return switch (status) {
            case OK -> OK;
            case CORRUPT -> CORRUPT;
            case NO_SPACE -> NO_SPACE;
            case FAILED -> FAILED;
        };
    }
}
