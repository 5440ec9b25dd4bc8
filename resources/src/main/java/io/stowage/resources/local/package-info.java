/** Stores that need no API server: a directory for the local cluster, and memory for tests and the simulator. */
@NullMarked
package io.stowage.resources.local;

import org.jspecify.annotations.NullMarked;
