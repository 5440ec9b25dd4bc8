/** What the page can change, through the same operations as the commands, and the jobs that do it. */
@NullMarked
package io.stowage.ui.action;

import org.jspecify.annotations.NullMarked;
