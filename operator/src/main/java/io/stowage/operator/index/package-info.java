/** Lookups by UUID that the planner and the gateway must answer alike. */
@NullMarked
package io.stowage.operator.index;

import org.jspecify.annotations.NullMarked;
