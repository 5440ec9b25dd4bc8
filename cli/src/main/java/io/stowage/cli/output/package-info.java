/** What commands print: tables, JSON or YAML, and progress. */
@NullMarked
package io.stowage.cli.output;

import org.jspecify.annotations.NullMarked;
