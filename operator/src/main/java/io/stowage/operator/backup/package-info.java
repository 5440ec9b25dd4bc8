/** Backup policies, restores and standbys. Agents do the copying; this package decides what is copied. */
@NullMarked
package io.stowage.operator.backup;

import org.jspecify.annotations.NullMarked;
