/**
 * How backups are written, restored and pruned; see docs/internals/backup-format.md. The package {@code format} has their bytes, {@code objects} stores them, and {@code jobs} runs them for a volume. All of it blocks, so none of it runs on
 * the data loop.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>A backup exists exactly while its manifest does. The manifest is written last and removed first.
 *   <li>A backup refers only to objects of its own and to those of its base, the newest backup of its series at its
 *       start.
 *   <li>Ids rise within a series, whatever the clocks say: see {@code BackupIds}.
 *   <li>Retention never removes the newest backup, which is checked. No object that a manifest needs is removed: see
 *       {@code Pruner}.
 *   <li>With a key, nothing of a volume reaches the store unencrypted, and no key file is replaced by one with another secret.
 *   <li>Whatever is read is verified against its hash. Damage is bad input, so it fails the job and not the agent.
 * </ul>
 *
 * <h2>Why it is built so</h2>
 *
 * <p>A bucket has no locks or transactions, and a writer or a pruner may die or stall at any point. So safety rests on
 * the order of puts and deletes alone, and an interrupted job is simply run again.
 *
 * <p>Each manifest describes the whole volume, and shares unchanged blocks with earlier backups. So a restore follows
 * no chain of increments, and any backup can be deleted.
 */
@NullMarked
package io.stowage.backup;

import org.jspecify.annotations.NullMarked;
