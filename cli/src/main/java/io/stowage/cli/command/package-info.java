/** The administrative commands. Each parses options, calls {@code io.stowage.admin}, and prints the result. */
@NullMarked
package io.stowage.cli.command;

import org.jspecify.annotations.NullMarked;
