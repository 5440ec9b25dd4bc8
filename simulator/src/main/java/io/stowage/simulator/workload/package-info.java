/**
 * The users of the cluster: pods that send requests and check the answers, and an administrator who edits the
 * resources.
 */
@NullMarked
package io.stowage.simulator.workload;

import org.jspecify.annotations.NullMarked;
