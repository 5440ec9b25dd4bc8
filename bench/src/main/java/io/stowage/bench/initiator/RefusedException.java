package io.stowage.bench.initiator;

import java.io.IOException;

/** The target refused something, or broke the protocol. Unlike after a lost connection, trying again would not help. */
public final class RefusedException extends IOException {
    private static final long serialVersionUID = 1;

    RefusedException(String message) {
        super(message);
    }
}
