/** Converts between resources and the messages that agents understand, and checks agents' features. */
@NullMarked
package io.stowage.operator.wire;

import org.jspecify.annotations.NullMarked;
