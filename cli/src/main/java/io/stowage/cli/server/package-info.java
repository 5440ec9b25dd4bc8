/**
 * The entry points of the servers: the agent, the two control planes, and the two CSI servers.
 *
 * <p>The agent must load no Kubernetes class, which would cost it memory and slow its restart. So what its command
 * shares with the others here must use none.
 */
@NullMarked
package io.stowage.cli.server;

import org.jspecify.annotations.NullMarked;
