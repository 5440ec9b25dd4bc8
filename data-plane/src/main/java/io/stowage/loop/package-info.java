/**
 * The threads and clocks that the data plane runs on.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Each part of the engine is touched only on its own loop. Other threads queue tasks with {@code Loop.execute}, which run in
 *       call order.
 *   <li>No task blocks. A system call that might is a {@code BlockingCall}. Only the loop may queue one, which is
 *       checked.
 *   <li>One thread at a time owns the loop, and the owner changes only between tasks.
 *   <li>What a task throws is a bug, and halts the agent. {@code Invariant} relies on that.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>With one owner for each part the engine needs no locks, and only messages cross between loops ({@code Handoff}). The
 * engine gets time and scheduling only from {@code Loop}, so the simulator can run the same code from a seed.
 *
 * <p>The price is that one blocked call would stall every volume of the loop. {@code WatchedEventLoop} says how that is
 * prevented.
 */
@NullMarked
package io.stowage.loop;

import org.jspecify.annotations.NullMarked;
