/**
 * The agent process: a {@link io.stowage.node.Node}, wired to real disks, sockets and gRPC. Start at {@code Agent}.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>One agent runs on a state directory at a time ({@code StateDirectory}).
 *   <li>The node is touched on the control loop only, and a slice on its own. Other threads hand it a task ({@code NodeService},
 *       {@code AgentHealth}).
 *   <li>Whatever a task of a loop throws halts the process. gRPC would swallow an exception from a listener, so
 *       listeners run engine code only as such a task, or under {@code NettyLoop.guard}.
 *   <li>At most one watch at the gateway runs at a time. This is checked in production.
 *   <li>With TLS, only the node that runs a volume's target can open its replicas ({@code TargetAuthorization}).
 *   <li>When the agent stops, initiators lose their connections before their volumes close, so they see no I/O error.
 * </ol>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The simulator replaces this package and runs the rest unchanged. So it holds only what needs a real machine, and
 * decides nothing about volumes. Halting on a bug is cheap: acknowledged writes survive, and initiators wait for the
 * next agent.
 */
@NullMarked
package io.stowage.agent;

import org.jspecify.annotations.NullMarked;
