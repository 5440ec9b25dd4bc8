/** What {@code status}, {@code top} and {@code doctor} find out about a cluster. It only reads. */
@NullMarked
package io.stowage.admin.diagnostics;

import org.jspecify.annotations.NullMarked;
