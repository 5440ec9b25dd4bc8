/** The root of the {@code stowage} command, and its logging. */
@NullMarked
package io.stowage.cli;

import org.jspecify.annotations.NullMarked;
