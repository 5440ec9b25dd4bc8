/** Text forms that the command and the benchmark share: ages, tables and JSON. */
@NullMarked
package io.stowage.admin.text;

import org.jspecify.annotations.NullMarked;
