package io.stowage.backup;

import java.io.IOException;

/** A backup is encrypted, and its key was not given or is wrong. Unlike damage, this never leads to a new full backup. */
public final class KeyException extends IOException {
    private static final long serialVersionUID = 1;

    KeyException(String message) {
        super(message);
    }
}
