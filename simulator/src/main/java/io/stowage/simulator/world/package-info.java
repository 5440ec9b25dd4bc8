/**
 * Simulated time, processes, machines, network and API server, with the production code running on them.
 *
 * <p>A seed must repeat itself exactly, or a failure could not be replayed. So all time comes from the {@link
 * io.stowage.simulator.world.Scheduler}, all randomness from the {@link io.stowage.simulator.world.SeededRandom}, and
 * no result depends on a thread or on the order of a hash table. Adding or reordering a random draw changes what every
 * seed does.
 *
 * <p>The world does not know what the data should be. It only reports to an {@link
 * io.stowage.simulator.world.Observer}.
 */
@NullMarked
package io.stowage.simulator.world;

import org.jspecify.annotations.NullMarked;
