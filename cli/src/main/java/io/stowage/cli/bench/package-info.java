/** The {@code bench} and {@code demo} commands, and the throwaway cluster that they run on. */
@NullMarked
package io.stowage.cli.bench;

import org.jspecify.annotations.NullMarked;
