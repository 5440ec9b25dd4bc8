/** Imports and exports of raw images. They are in this module because they move the data with its initiator. */
@NullMarked
package io.stowage.bench.images;

import org.jspecify.annotations.NullMarked;
