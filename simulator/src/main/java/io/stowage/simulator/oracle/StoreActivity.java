package io.stowage.simulator.oracle;

/** What one machine's store has been asked to do: reads for repairs, and label writes. */
public final class StoreActivity {
    private long inspectedBytes;
    private long inspectingBytes;
    private long inspectingBytesPeak;
    private long labelsStored;
    private int labelsBeingStored;

    void inspectionBegan(int bytes) {
        inspectedBytes += bytes;
        inspectingBytes += bytes;
        inspectingBytesPeak = Math.max(inspectingBytesPeak, inspectingBytes);
    }

    void inspectionEnded(int bytes) {
        inspectingBytes -= bytes;
    }

    /** How much repairs have read in all. */
    public long inspectedBytes() {
        return inspectedBytes;
    }

    /** The most that repairs have read at once. */
    public long inspectingBytesPeak() {
        return inspectingBytesPeak;
    }

    void labelWriteBegan() {
        labelsBeingStored++;
    }

    void labelWriteEnded(boolean stored) {
        labelsBeingStored--;
        labelsStored += stored ? 1 : 0;
    }

    /** Opening the pool reads every label, which settles the writes that a crash interrupted. */
    public void poolOpened() {
        labelsBeingStored = 0;
    }

    public long labelsStored() {
        return labelsStored;
    }

    /** False while a label is being written, and after a crash during such a write until the pool opens. */
    public boolean labelsKnown() {
        return labelsBeingStored == 0;
    }
}
