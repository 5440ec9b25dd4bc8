/** A cluster of processes on this machine, kept in one directory. */
@NullMarked
package io.stowage.cli.local;

import org.jspecify.annotations.NullMarked;
