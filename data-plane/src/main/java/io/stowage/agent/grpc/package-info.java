/**
 * gRPC calls whose messages are direct buffers, on Netty's HTTP/2 codec. The wire is gRPC's, so either end may be
 * grpc-java, as it is in 0.1.0 and for the path check.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>A connection and its calls are used on one loop. Names are resolved, and certificates checked, on workers.
 *   <li>A call's listener hears of its end at most once, and of nothing after it.
 *   <li>Each message that was sent reports once that it has left, or never will.
 *   <li>A paused call holds at most its HTTP/2 window, and a connection one incomplete frame.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>grpc-java moves a message through byte arrays and buffers of its own, and passes each through several queues. Here
 * a long write goes from its buffer to the socket, and from the socket into a buffer that the disk takes as it is.
 */
@NullMarked
package io.stowage.agent.grpc;

import org.jspecify.annotations.NullMarked;
