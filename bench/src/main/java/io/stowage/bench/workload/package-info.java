/** What can be measured, a single job or the blob suite, each with our initiator or with fio. */
@NullMarked
package io.stowage.bench.workload;

import org.jspecify.annotations.NullMarked;
