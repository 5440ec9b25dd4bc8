/** Operations on backups, their policies, and restores. */
@NullMarked
package io.stowage.admin.backup;

import org.jspecify.annotations.NullMarked;
