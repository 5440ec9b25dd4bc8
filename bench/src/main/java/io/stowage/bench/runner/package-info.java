/** Where a workload runs: on a local cluster, on any LUN, or on Kubernetes. */
@NullMarked
package io.stowage.bench.runner;

import org.jspecify.annotations.NullMarked;
