/**
 * The border between a front end, such as iSCSI, and the volumes behind it.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Requests are sector-aligned, not empty, and within the volume's size. The front end refuses any other.
 *   <li>Overlapping requests take effect in call order.
 *   <li>A request is answered at most once, on the data loop, and never inside the call that took it.
 *   <li>A fault that may pass delays a request. Only lost data and an ended attachment fail one.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A filesystem takes an I/O error as damage and may turn read-only, but it survives a delay. So a volume pauses
 * instead of failing, and the caller bounds what it has in flight.
 *
 * <p>Front ends and volumes know only these interfaces of each other, so each side can be tested against a stand-in.
 */
@NullMarked
package io.stowage.block;

import org.jspecify.annotations.NullMarked;
