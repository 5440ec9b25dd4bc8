/** The part of the demo that kills a node while every read is checked. */
@NullMarked
package io.stowage.bench.demo;

import org.jspecify.annotations.NullMarked;
