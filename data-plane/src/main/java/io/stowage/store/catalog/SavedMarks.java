package io.stowage.store.catalog;

import java.util.BitSet;

/** One region's fine marks, as they were saved: bit n is the region's n-th granule. */
public record SavedMarks(int serial, int region, BitSet granules) {}
