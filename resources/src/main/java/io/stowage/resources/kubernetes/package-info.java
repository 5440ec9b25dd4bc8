/** The store on the Kubernetes API, and the set-up of every Kubernetes client. */
@NullMarked
package io.stowage.resources.kubernetes;

import org.jspecify.annotations.NullMarked;
