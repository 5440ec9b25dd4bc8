/**
 * Sends agents their assignments, writes their reports into statuses, and performs their commits.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A gateway has no state that must survive it, so any number can run, and an agent may use any of them.
 *   <li>A commit is decided on the live resource. Everything else may use the cache, but writes by compare-and-set.
 *   <li>Unless its whole volume is deleted, a replica is freed only once its label is known to be no newer than the
 *       record. After a restore of etcd, it may hold the only current data.
 * </ul>
 */
@NullMarked
package io.stowage.operator.gateway;

import org.jspecify.annotations.NullMarked;
