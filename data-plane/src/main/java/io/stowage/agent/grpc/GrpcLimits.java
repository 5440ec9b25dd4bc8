package io.stowage.agent.grpc;

import java.time.Duration;

/**
 * What one end of a connection accepts.
 *
 * @param alignedAt the byte of a long message that is placed at the start of a block
 * @param windowBytes what the peer may have in flight on a call. Fixed, since probing costs pings on the fast path
 * @param silence the peer is pinged after this has passed twice without a byte, and given up after a third time
 */
public record GrpcLimits(int messageBytesMax, int alignedAt, int windowBytes, Duration silence) {}
