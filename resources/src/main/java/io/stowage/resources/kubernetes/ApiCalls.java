package io.stowage.resources.kubernetes;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.resources.StoreException;
import io.stowage.resources.StoreException.Reason;
import java.net.ConnectException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns the client's failures into the store's, in words for people. */
public record ApiCalls(String server) {
    /** The kind is the plural name of what the call is about. */
    public <R extends @Nullable Object> R call(String kind, Supplier<R> call) {
        try {
            return call.get();
        } catch (KubernetesClientException e) {
            throw translate(kind, e);
        }
    }

    private StoreException translate(String kind, KubernetesClientException error) {
        Status status = error.getStatus();
        String message = status == null || status.getMessage() == null ? rootMessage(error) : status.getMessage();
        String reason = status == null || status.getReason() == null ? "" : status.getReason();
        return switch (error.getCode()) {
            case 409 ->
                new StoreException(reason.equals("AlreadyExists") ? Reason.EXISTS : Reason.CONFLICT, message, error);
            case 400, 422 -> new StoreException(Reason.INVALID, message, error);
            case 404 ->
                namesAnObject(status)
                        ? new StoreException(Reason.NOT_FOUND, message, error)
                        : unavailable("does not know " + kind + "; install Stowage's chart first", error);
            case 401 -> unavailable("does not accept the credentials: " + message, error);
            case 403 -> unavailable("refused: " + message, error);
            default -> unavailable(status == null ? "does not answer: " + message : "failed: " + message, error);
        };
    }

    private static boolean namesAnObject(@Nullable Status status) {
        return status != null
                && status.getDetails() != null
                && status.getDetails().getName() != null;
    }

    private StoreException unavailable(String what, Throwable cause) {
        return new StoreException(Reason.UNAVAILABLE, "the Kubernetes API at " + server + " " + what, cause);
    }

    /** The innermost message: the client's own wrappers say only that an error has occurred. */
    public static String rootMessage(Throwable error) {
        String message = error.toString();
        for (Throwable at = error; at != null; at = at.getCause()) {
            if (at.getMessage() != null) {
                message = at.getMessage();
            } else if (at instanceof ConnectException) {
                message = "cannot connect";
            }
        }
        return message;
    }
}
