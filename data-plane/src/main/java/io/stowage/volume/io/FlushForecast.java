package io.stowage.volume.io;

/**
 * Notices a consumer that flushes after each single write, as a database does for its log. Its next write is then sent
 * as a durable one, and the flush finds nothing left to do. That is one trip to the replicas and their disks, not two. A
 * wrong guess only makes one write durable that need not have been.
 */
final class FlushForecast {
    private static final int STREAK_MIN = 4;

    private int changesSinceFlush;
    private int streak;

    /** Counts a write that was not asked to be durable, and says whether a flush is likely to follow it alone. */
    boolean write() {
        if (++changesSinceFlush > 1) {
            changesSinceFlush = 2;
            streak = 0;
        }
        return streak >= STREAK_MIN;
    }

    void flush() {
        if (changesSinceFlush == 1) {
            streak = Math.min(STREAK_MIN, streak + 1);
        }
        changesSinceFlush = 0;
    }
}
