package io.stowage.operator.backup;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.stowage.protocol.v1.CopiesGrpc;
import io.stowage.protocol.v1.CopyJob;
import io.stowage.protocol.v1.CopyReply;
import io.stowage.protocol.v1.CopyReport;
import io.stowage.protocol.v1.CopyTask;
import io.stowage.resources.ResourceStore;
import io.stowage.resources.Retry;
import io.stowage.resources.StoreException;
import java.time.InstantSource;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** {@link BackupJobs} as a gRPC service of the gateway. */
public final class CopiesService extends CopiesGrpc.CopiesImplBase {
    private static final int CALLS_MAX = 32;
    private static final int ATTEMPTS_MAX = 10;

    private final BackupJobs jobs;
    private final Semaphore calls = new Semaphore(CALLS_MAX);

    public CopiesService(ResourceStore store) {
        jobs = new BackupJobs(store, InstantSource.system());
    }

    @Override
    public void fetch(CopyTask task, StreamObserver<CopyJob> reply) {
        answer(() -> jobs.fetch(task), reply);
    }

    @Override
    public void report(CopyReport report, StreamObserver<CopyReply> reply) {
        answer(() -> jobs.report(report), reply);
    }

    private <T> void answer(Supplier<T> call, StreamObserver<T> reply) {
        if (!calls.tryAcquire()) {
            reply.onError(Status.RESOURCE_EXHAUSTED
                    .withDescription("too many calls about backups are under way")
                    .asException());
            return;
        }
        try {
            reply.onNext(Retry.onOutdated(ATTEMPTS_MAX, call));
            reply.onCompleted();
        } catch (StaleTask | IllegalArgumentException e) {
            reply.onError(
                    Status.FAILED_PRECONDITION.withDescription(e.getMessage()).asException());
        } catch (StoreException e) {
            reply.onError(Status.UNAVAILABLE.withDescription(e.getMessage()).asException());
        } finally {
            calls.release();
        }
    }
}
