/** The command that moves a claim to Stowage. */
@NullMarked
package io.stowage.cli.migration;

import org.jspecify.annotations.NullMarked;
