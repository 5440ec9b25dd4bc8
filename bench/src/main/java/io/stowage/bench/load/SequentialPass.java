package io.stowage.bench.load;

import io.stowage.admin.Progress;
import io.stowage.bench.initiator.Initiator;
import io.stowage.bench.initiator.Load;
import io.stowage.bench.initiator.Request;
import java.io.IOException;
import java.util.function.Consumer;

/** One pass over the start of a LUN, in large requests. */
public record SequentialPass(Initiator initiator, long sizeBytes, Progress progress) {
    private static final int REQUEST_BYTES = 256 << 10;
    private static final int DEPTH = 8;
    private static final int PAGE_BYTES = 4096;

    /** Writes what {@code fill} puts into each request's buffer, and flushes. */
    public void write(String activity, Consumer<Request> fill) throws IOException, InterruptedException {
        run(activity, true, fill);
        initiator.flush();
    }

    public void read(String activity, Consumer<Request> inspect) throws IOException, InterruptedException {
        run(activity, false, inspect);
    }

    private void run(String activity, boolean writes, Consumer<Request> action)
            throws IOException, InterruptedException {
        int requestBytes = Math.clamp(initiator.transferBytesMax() & -PAGE_BYTES, PAGE_BYTES, REQUEST_BYTES);
        Load load = new Load() {
            private long issued;

            @Override
            public boolean next(Request request) {
                int length = (int) Math.min(requestBytes, sizeBytes - issued);
                if (length == 0) {
                    return false;
                }
                if (writes) {
                    request.write(issued, length, false);
                    action.accept(request);
                } else {
                    request.read(issued, length);
                }
                issued += length;
                return true;
            }

            @Override
            public void completed(Request request, long nowNanos) {
                if (!writes) {
                    action.accept(request);
                }
                progress.update(activity + ", " + 100 * issued / sizeBytes + "%");
            }
        };
        initiator.run(load, DEPTH, requestBytes);
    }
}
