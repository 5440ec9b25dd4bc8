package io.stowage.backup.jobs;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.stowage.backup.CopyProgress;
import io.stowage.protocol.v1.CopiesGrpc;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one task asks and tells the gateway. */
record CopyCalls(CopyPorts ports, CopyTask task) {
    private static final Logger LOG = LoggerFactory.getLogger(CopyCalls.class);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration PROGRESS_PERIOD = Duration.ofSeconds(15);

    CopyJob fetch() {
        return gateway().fetch(task);
    }

    CopyReply report(CopyReport.Builder report) {
        return gateway().report(report.setTask(task).build());
    }

    /** For progress and problems, where a lost report does no harm. */
    void tryReport(CopyReport.Builder report) {
        try {
            report(report);
        } catch (StatusRuntimeException e) {
            LOG.debug("{}: a report was not taken: {}", task.getVolumeName(), e.getMessage());
        }
    }

    /** Reports the progress until the result is closed. */
    Repeating reporting(CopyProgress progress) {
        AtomicLong reported = new AtomicLong();
        return Repeating.every(PROGRESS_PERIOD, () -> {
            long examined = progress.examinedBytes();
            if (reported.getAndSet(examined) < examined) {
                tryReport(CopyReport.newBuilder().setProgressBytes(examined));
            }
        });
    }

    /** Adds the exception's class where the message alone says little, as with a file exception's bare path. */
    static String describe(Throwable failure) {
        boolean hasOwnMessage = failure instanceof IOException && !(failure instanceof FileSystemException);
        return hasOwnMessage && failure.getMessage() != null
                ? failure.getMessage()
                : failure.getClass().getSimpleName() + ": " + failure.getMessage();
    }

    private CopiesGrpc.CopiesBlockingStub gateway() {
        return CopiesGrpc.newBlockingStub(ports.gateway()
                        .get()
                        .orElseThrow(() -> Status.UNAVAILABLE
                                .withDescription("the gateway is away")
                                .asRuntimeException()))
                .withDeadlineAfter(CALL_TIMEOUT);
    }
}
