/**
 * Where backups are kept: named objects in an S3 bucket or in a directory. Nothing here knows the format of a backup.
 *
 * <p>The format relies on one invariant: a put or a delete is atomic, and is durable and visible to all once it
 * returns. Every method may block.
 */
@NullMarked
package io.stowage.backup.objects;

import org.jspecify.annotations.NullMarked;
