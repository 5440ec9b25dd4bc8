/** Keeps a recent picture of the cluster and of its load, so that any number of requests cost one reading. */
@NullMarked
package io.stowage.ui.live;

import org.jspecify.annotations.NullMarked;
