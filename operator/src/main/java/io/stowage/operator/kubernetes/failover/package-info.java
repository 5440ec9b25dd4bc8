/** Takes volumes and pods from nodes that are down, so that the pods can start elsewhere. */
@NullMarked
package io.stowage.operator.kubernetes.failover;

import org.jspecify.annotations.NullMarked;
