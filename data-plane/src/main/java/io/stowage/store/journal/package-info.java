/**
 * Every change to a pool's metadata is a record in one stream. A record is applied in memory and put into the scratch at
 * once, reaches the journal with a commit, and is made needless by a checkpoint. An opening applies the same records with
 * the same code.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Records are published in groups that each leave the pool consistent, and a batch ends with a group. That is
 *       checked.
 *   <li>A record never makes data visible that a power cut can take. Either a flush comes before its batch, or the batch
 *       has the data's digest and is dropped if the data does not match.
 *   <li>A batch is written only after those before it are flushed. So only the last can be incomplete or dropped, and
 *       a batch is <em>settled</em> once it cannot be.
 *   <li>A block is not overwritten while a batch that is not settled has its digest, or has another map's leave of it.
 *   <li>The journal always has room for the records in the scratch. That is checked.
 *   <li>A checkpoint writes only to free places, and its superblock follows a flush of all that it names.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>Records name nodes by their keys and say what happened, not why. So a replay decides nothing, and reads only the
 * nodes that were copied. New checksums of overwritten blocks need no commit, since a marked block may miss its checksum
 * after a power cut. They ride with the next batch.
 */
@NullMarked
package io.stowage.store.journal;

import org.jspecify.annotations.NullMarked;
