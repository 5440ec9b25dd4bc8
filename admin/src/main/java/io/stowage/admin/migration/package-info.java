/**
 * Moves a claim of any driver to a Stowage class, under the same name.
 *
 * <p>Its invariants:
 *
 * <ol>
 *   <li>The old PersistentVolume is set to Retain in the write that records the migration, before anything else
 *       changes. Only a rollback gives it its policy back, once it is bound again. Its data is only ever read.
 *   <li>The copy starts after the claim is deleted and its pods are gone. A finalizer keeps the claim's name taken, so no
 *       pod can use it, and no controller can make an empty one.
 *   <li>A PersistentVolume always names a claim, so no other claim can get it. It is set to Retain whenever that name
 *       changes.
 *   <li>The name is freed only when a volume with all the data is reserved for it, so whoever makes the claim gets that.
 *   <li>Each move is one write, chosen from what the API server holds. So a command may die at any point.
 * </ol>
 */
@NullMarked
package io.stowage.admin.migration;

import org.jspecify.annotations.NullMarked;
