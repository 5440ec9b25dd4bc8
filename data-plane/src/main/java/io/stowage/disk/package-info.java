/**
 * Asynchronous disks and scratch memory: the interfaces that the store sees ({@code Disk}, {@code Scratch}), and Linux
 * behind them. It also tells which devices and paths are fit for a pool.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A disk that hangs does not stop the data loop, nor any other disk.
 *   <li>Callbacks run on the data loop, and never inside the call that took them.
 *   <li>The kernel gets only ranges within the buffer and the disk, and an AIO slot holds one request. Both are
 *       checked.
 *   <li>A file is closed only after the kernel has ended its requests, so no old write can land after the pool is
 *       opened again.
 *   <li>One process at a time has a pool: a device is opened with O_EXCL, and a file is locked.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>The store sees only the interfaces, so the simulator can give it disks that fail and lose unflushed writes.
 *
 * <p>Reads and writes use direct I/O through Linux AIO, which costs one system call for all requests of a turn and no
 * hand-off to another thread. Where direct I/O or AIO is missing, a pool of threads stands in.
 */
@NullMarked
package io.stowage.disk;

import org.jspecify.annotations.NullMarked;
