package io.stowage.ui.live;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.stowage.admin.ErrorKind;
import io.stowage.admin.KubernetesApi;
import io.stowage.admin.UserError;
import io.stowage.resources.StoreException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a failure the words that the command would print for it. */
public final class Failures {
    private static final Logger log = LoggerFactory.getLogger(Failures.class);

    private Failures() {}

    public static UserError explain(Exception failure) {
        return switch (failure) {
            case UserError error -> error;
            case StoreException store -> new UserError(kindOf(store.reason()), UserError.describe(store), store);
            case KubernetesClientException api ->
                new UserError(ErrorKind.UNAVAILABLE, KubernetesApi.describe(api), api);
            case IOException _, UncheckedIOException _ ->
                new UserError(ErrorKind.UNAVAILABLE, UserError.describe(failure), failure);
            default -> {
                log.error("unexpected failure", failure);
                yield new UserError("unexpected failure: " + failure, failure);
            }
        };
    }

    private static ErrorKind kindOf(StoreException.Reason reason) {
        return switch (reason) {
            case CONFLICT, EXISTS -> ErrorKind.CONFLICT;
            case NOT_FOUND -> ErrorKind.NOT_FOUND;
            case INVALID -> ErrorKind.INVALID;
            case UNAVAILABLE -> ErrorKind.UNAVAILABLE;
        };
    }
}
