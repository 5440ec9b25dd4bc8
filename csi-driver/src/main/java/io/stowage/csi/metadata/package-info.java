/** CSI's SnapshotMetadata service, which tells backup tools where a snapshot has data or has changed. */
@NullMarked
package io.stowage.csi.metadata;

import org.jspecify.annotations.NullMarked;
