package io.stowage.node;

import io.stowage.loop.Loop;
import io.stowage.replica.ReplicaConnector;
import io.stowage.scsi.Exports;
import io.stowage.store.PoolOpener;
import java.util.function.DoubleSupplier;

/**
 * What one {@link Slice} has to itself, and uses on its loop only.
 *
 * @param network the slice's connections to other nodes
 * @param busyShare the share of the loop's recent time that went into work; the control loop asks
 */
public record SlicePorts(
        Loop loop, PoolOpener pools, ReplicaConnector network, Exports exports, DoubleSupplier busyShare) {}
