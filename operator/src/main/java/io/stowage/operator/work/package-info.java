/** The queue of resources to reconcile, and the threads that serve it outside a simulation. */
@NullMarked
package io.stowage.operator.work;

import org.jspecify.annotations.NullMarked;
