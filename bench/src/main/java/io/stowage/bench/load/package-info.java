/** The streams of requests that a benchmark sends through the initiator. */
@NullMarked
package io.stowage.bench.load;

import org.jspecify.annotations.NullMarked;
