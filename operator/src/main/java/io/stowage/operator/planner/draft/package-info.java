/** The working copy of one volume, which the planner's rules change in turn. */
@NullMarked
package io.stowage.operator.planner.draft;

import org.jspecify.annotations.NullMarked;
