package io.stowage.admin;

import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.function.Supplier;

/** A failure that the user can act on. Its message names the cause and the fix, and is printed without a trace. */
public final class UserError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorKind kind;

    public UserError(ErrorKind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public UserError(ErrorKind kind, String message, Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public UserError(String message) {
        this(ErrorKind.FAILED, message);
    }

    public UserError(String message, Throwable cause) {
        this(ErrorKind.FAILED, message, cause);
    }

    public ErrorKind kind() {
        return kind;
    }

    /** Runs validating code, and turns its IllegalArgumentException or IllegalStateException into a UserError. */
    public static <T> T checked(Supplier<T> code) {
        try {
            return code.get();
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new UserError(ErrorKind.INVALID, describe(e), e);
        }
    }

    public static void check(Runnable code) {
        checked(() -> {
            code.run();
            return true;
        });
    }

    /** A message for the user. The JDK's file exceptions often hold only a path, so this adds what went wrong. */
    public static String describe(Throwable error) {
        String message = error.getMessage() == null ? error.toString() : error.getMessage();
        Throwable cause = error.getCause();
        return switch (error) {
            case UncheckedIOException _
            when cause != null -> message.equals(cause.toString()) ? describe(cause) : message + ": " + describe(cause);
            case AccessDeniedException _ -> message + ": permission denied";
            case NoSuchFileException _ -> message + ": no such file or folder";
            case FileAlreadyExistsException _ -> message + ": a file is in the way";
            case NotDirectoryException _ -> message + ": not a folder";
            default -> message;
        };
    }
}
