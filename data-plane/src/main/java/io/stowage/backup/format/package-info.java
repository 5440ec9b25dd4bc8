/**
 * The names and the bytes of the objects in a place of backups; see docs/internals/backup-format.md. Nothing here does I/O.
 *
 * <p>Objects are bad input. A parser allocates no more than its stated limit, and throws an {@code
 * IllegalArgumentException} whose message continues "the object NAME".
 */
@NullMarked
package io.stowage.backup.format;

import org.jspecify.annotations.NullMarked;
