/** Results as JSON, as a table, and as an HTML page with charts. */
@NullMarked
package io.stowage.bench.report;

import org.jspecify.annotations.NullMarked;
