package io.stowage.simulator.oracle;

/** A run of sectors in a volume. */
public record SectorRange(int first, int count) {}
