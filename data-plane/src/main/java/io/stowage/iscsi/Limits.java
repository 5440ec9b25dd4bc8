package io.stowage.iscsi;

import io.stowage.block.BlockDevice;
import java.time.Duration;

/** Every bound of the target. docs/internals/iscsi.md states them. */
final class Limits {
    static final Duration LOGIN_TIME = Duration.ofSeconds(15);
    static final Duration DISCOVERY_TIME = Duration.ofSeconds(60);
    /** Connections that have not passed CHAP. One more closes the oldest. */
    static final int UNAUTHENTICATED_CONNECTIONS = 256;

    static final int SESSIONS_PER_VOLUME = 16;
    static final int LOGIN_SEGMENT_BYTES = 8192;
    static final int TEXT_BYTES = 32 << 10;
    static final int SEGMENT_BYTES = BlockDevice.TRANSFER_BYTES_MAX;
    static final int FIRST_BURST_BYTES = 256 << 10;

    static final int WINDOW = 128;
    /** Commands that may pass a closed window by being marked immediate. */
    static final int IMMEDIATE_COMMANDS = 8;

    private Limits() {}
}
