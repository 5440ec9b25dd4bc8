package io.stowage.admin.images;

import io.stowage.admin.ErrorKind;
import io.stowage.admin.UserError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a path leads to. */
enum FileKind {
    REGULAR,
    BLOCK_DEVICE,
    /** A pipe, or a character device. */
    STREAM;

    private static final int TYPE_MASK = 0xF000;

    static FileKind of(Path file) throws IOException {
        return switch ((int) Files.getAttribute(file, "unix:mode") & TYPE_MASK) {
            case 0x8000 -> REGULAR;
            case 0x6000 -> BLOCK_DEVICE;
            case 0x4000 -> throw new UserError(ErrorKind.INVALID, file + " is a directory; name a file");
            default -> STREAM;
        };
    }
}
