/**
 * The resource store: Stowage's custom resources, with the semantics of the Kubernetes API wherever they are stored.
 *
 * <p>Every write is a compare-and-set on the resource version, so writers need no lock and may act on stale copies. A
 * writer that loses either reads again through {@link io.stowage.resources.Retry}, or waits for its watch to bring the
 * newer version.
 */
@NullMarked
package io.stowage.resources;

import org.jspecify.annotations.NullMarked;
