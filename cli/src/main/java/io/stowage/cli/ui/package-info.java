/** {@code stowage ui}, which chooses the cluster and starts the page's server. */
@NullMarked
package io.stowage.cli.ui;

import org.jspecify.annotations.NullMarked;
