/**
 * Backups in a bucket or a directory; docs/internals/backup-format.md has the format. All of it blocks, so none runs on
 * the data loop.
 */
@NullMarked
package io.stowage.backup;

import org.jspecify.annotations.NullMarked;
