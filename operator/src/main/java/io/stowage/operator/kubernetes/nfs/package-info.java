/** Runs an NFS server for each volume whose files some node mounts. */
@NullMarked
package io.stowage.operator.kubernetes.nfs;

import org.jspecify.annotations.NullMarked;
