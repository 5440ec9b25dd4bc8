/**
 * The operations on a cluster, under the command and any other front end. They are the same for a local cluster and
 * for Kubernetes.
 *
 * <p>Nothing here prints or parses arguments. An operation returns a typed result when its work is done, or throws a
 * {@link io.stowage.admin.UserError}. While it waits, it reports to a {@link io.stowage.admin.Progress}. An operation
 * that destroys something has a {@code check} method beside it, so that a front end can refuse before it asks the user
 * to confirm.
 */
@NullMarked
package io.stowage.admin;

import org.jspecify.annotations.NullMarked;
