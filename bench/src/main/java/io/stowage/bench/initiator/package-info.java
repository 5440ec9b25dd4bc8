/**
 * A small iSCSI initiator (RFC 7143) for benchmarks and checks. It shares no code with the target, so that a mistake
 * in one shows against the other. One thread, one connection, error recovery level 0, and no allocation per I/O.
 */
@NullMarked
package io.stowage.bench.initiator;

import org.jspecify.annotations.NullMarked;
