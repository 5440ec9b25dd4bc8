package io.stowage.csi;

import io.grpc.Status;

/** An expected failure of a call. Its message ends up in an event on a claim or a pod, so it names cause and fix. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Status.Code code;

    public Refusal(Status.Code code, String message) {
        super(message);
        this.code = code;
    }

    public static Refusal invalid(String message) {
        return new Refusal(Status.Code.INVALID_ARGUMENT, message);
    }

    public static Refusal notFound(String message) {
        return new Refusal(Status.Code.NOT_FOUND, message);
    }

    public static Refusal exists(String message) {
        return new Refusal(Status.Code.ALREADY_EXISTS, message);
    }

    public static Refusal precondition(String message) {
        return new Refusal(Status.Code.FAILED_PRECONDITION, message);
    }

    /** A failure that is not final: the work may have begun, so the caller must retry or undo it. */
    public static Refusal unavailable(String message) {
        return new Refusal(Status.Code.UNAVAILABLE, message);
    }

    public static Refusal interrupted() {
        Thread.currentThread().interrupt();
        return unavailable("the driver is stopping");
    }

    public Status.Code code() {
        return code;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }
}
