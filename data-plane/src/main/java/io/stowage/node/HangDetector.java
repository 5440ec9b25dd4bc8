package io.stowage.node;

/** Decides from a pool's periodic probes whether its disk hangs. */
final class HangDetector {
    private static final int HUNG_AFTER_PROBES = 6;

    private int unansweredProbes;
    private boolean hung;

    /** A hung disk counts as recovered only after two answers in a row, since the first may just be very late. */
    void probed(boolean answered) {
        boolean recovered = answered && unansweredProbes == 0;
        unansweredProbes = answered ? 0 : unansweredProbes + 1;
        hung = !recovered && (hung || unansweredProbes >= HUNG_AFTER_PROBES);
    }

    boolean missedLastProbe() {
        return unansweredProbes > 0;
    }

    boolean hung() {
        return hung;
    }
}
