package io.stowage.bench.images;

import io.stowage.admin.UserError;
import io.stowage.admin.images.ImageSink;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import io.stowage.resources.SnapshotRanges.Range;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.LongConsumer;

/** Reads ranges of a volume, several at a time, and gives their data to the sink in order. */
final class ExportLoad implements Load {
    /** Reading a gap this short costs less than another request. */
    private static final int GAP_BYTES_MAX = 32 << 10;

    private final ArrayDeque<Range> unread;
    private final ImageSink sink;
    private final LongConsumer reached;
    /** Each keeps its slot, and so its buffer, until those before it have been written. */
    private final ArrayDeque<Request> unwritten = new ArrayDeque<>();

    private final boolean[] answered = new boolean[LunAccess.DEPTH];

    /** @param ranges ascending, in whole blocks */
    ExportLoad(List<Range> ranges, ImageSink sink, LongConsumer reached) {
        unread = new ArrayDeque<>(ranges);
        this.sink = sink;
        this.reached = reached;
    }

    @Override
    public boolean next(Request request) {
        writeAnswered();
        if (unread.isEmpty() || unwritten.contains(request)) {
            return false;
        }
        long start = unread.element().offset();
        long limit = start + LunAccess.REQUEST_BYTES;
        long end = start;
        while (!unread.isEmpty() && unread.element().offset() < Math.min(limit, end + GAP_BYTES_MAX)) {
            Range range = unread.remove();
            long rangeEnd = range.offset() + range.length();
            end = Math.min(rangeEnd, limit);
            if (end < rangeEnd) {
                unread.addFirst(new Range(end, rangeEnd - end));
            }
        }
        request.read(start, (int) (end - start));
        answered[request.slot()] = false;
        unwritten.add(request);
        return true;
    }

    @Override
    public void completed(Request request, long nowNanos) {
        answered[request.slot()] = true;
    }

    private void writeAnswered() {
        while (!unwritten.isEmpty() && answered[unwritten.element().slot()]) {
            Request done = unwritten.remove();
            try {
                sink.write(done.offset(), done.data().slice(0, done.length()));
            } catch (IOException e) {
                throw new UserError("cannot write the image: " + UserError.describe(e), e);
            }
            reached.accept(done.offset() + done.length());
        }
    }
}
