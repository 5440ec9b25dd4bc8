/** Options and converters that several commands share. */
@NullMarked
package io.stowage.cli.option;

import org.jspecify.annotations.NullMarked;
