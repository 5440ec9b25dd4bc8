/**
 * The operator's process on Kubernetes: leader election, the certificate authority's Secret, and the pools that rules
 * ask for. Every operator pod runs a gateway; only the leader plans.
 */
@NullMarked
package io.stowage.operator.kubernetes;

import org.jspecify.annotations.NullMarked;
