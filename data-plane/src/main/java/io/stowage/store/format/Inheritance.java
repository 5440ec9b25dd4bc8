package io.stowage.store.format;

/**
 * What an upgraded pool keeps of format 1: the extents with their tables, and a run table that says whose they were.
 *
 * @param runLog the log of format 1 in whose place the run table is
 */
public record Inheritance(ExtentLayout extents, int runLog, int runBlocks) {
    public Run runTable(int copy) {
        return new Run(extents.logPlace(copy, runLog), runBlocks);
    }
}
