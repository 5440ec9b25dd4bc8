package io.stowage.csi;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.UncheckedIOException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a method's result or exception into the answer of a gRPC call. */
public final class Calls {
    private static final Logger LOG = LoggerFactory.getLogger(Calls.class);
    private static final int IN_FLIGHT_MAX = 2048;
    private static final Semaphore SLOTS = new Semaphore(IN_FLIGHT_MAX);

    private Calls() {}

    /** {@code what} is for the log, as in "stage pvc-1". */
    public static <T> void answer(String what, StreamObserver<T> observer, Supplier<T> work) {
        stream(what, observer, () -> observer.onNext(work.get()));
    }

    /** The same for work that sends the messages itself. */
    public static void stream(String what, StreamObserver<?> observer, Runnable work) {
        if (!SLOTS.tryAcquire()) {
            fail(observer, Status.UNAVAILABLE, "more than " + IN_FLIGHT_MAX + " calls are in flight");
            return;
        }
        try {
            work.run();
            observer.onCompleted();
        } catch (Refusal e) {
            LOG.warn("{}: {}", what.replaceAll("\\p{Cntrl}", "?"), e.reason());
            fail(observer, e.code().toStatus(), e.reason());
        } catch (RuntimeException e) {
            LOG.error("{} failed", what.replaceAll("\\p{Cntrl}", "?"), e);
            fail(observer, Status.INTERNAL, String.valueOf(e instanceof UncheckedIOException ? e.getCause() : e));
        } finally {
            SLOTS.release();
        }
    }

    public static <T> void reply(StreamObserver<T> observer, T response) {
        observer.onNext(response);
        observer.onCompleted();
    }

    public static String required(String field, String value) {
        if (value.isEmpty()) {
            throw Refusal.invalid(field + " is required");
        }
        return value;
    }

    private static void fail(StreamObserver<?> observer, Status status, String message) {
        // The message travels in a header, and callers drop answers whose headers pass 8 KiB.
        String text = message.length() > 900 ? message.substring(0, 900) + "..." : message;
        observer.onError(status.withDescription(text).asRuntimeException());
    }
}
