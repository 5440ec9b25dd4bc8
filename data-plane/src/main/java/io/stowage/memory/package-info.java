/**
 * Decides who may hold data in memory. All loops share the budgets, each under its own lock.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A budget never lends more than its limit, and an account gives back only what it holds. Both are checked.
 *   <li>Every request fits in an empty budget, or it would wait for ever. This is checked too.
 *   <li>An account's requests are granted in order.
 *   <li>An account or a group that is stuck leaves room for the others: see {@code Budget}.
 *   <li>Budgets wait for each other in one direction only, so nodes cannot deadlock: see {@code AgentMemory}.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A paused volume keeps its requests for as long as a fault lasts. Without a limit for the whole agent, a few such
 * volumes would exhaust the container's memory, and take down every volume of the node.
 *
 * <p>A budget only counts. It allocates nothing and has no clock, so production and the simulator run the same rules.
 */
@NullMarked
package io.stowage.memory;

import org.jspecify.annotations.NullMarked;
