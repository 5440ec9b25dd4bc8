/** Text that the command, the web page and the benchmark share: sentences, ages, tables and JSON. */
@NullMarked
package io.stowage.admin.text;

import org.jspecify.annotations.NullMarked;
