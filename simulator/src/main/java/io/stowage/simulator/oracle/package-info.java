/**
 * A model of what each volume, replica and snapshot may hold, and the checks of the real ones against it.
 *
 * <p>The model keeps every value that is still possible, since unanswered and unflushed writes may or may not have
 * landed. Answers and reads narrow these down. Replicas are checked after each step, so a violation is found when it
 * arises, and not only if a later fault exposes it. Production code never reads the model.
 */
@NullMarked
package io.stowage.simulator.oracle;

import org.jspecify.annotations.NullMarked;
