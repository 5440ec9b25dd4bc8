/** The node plugin's part in volumes whose files are shared over NFS. */
@NullMarked
package io.stowage.csi.node.nfs;

import org.jspecify.annotations.NullMarked;
