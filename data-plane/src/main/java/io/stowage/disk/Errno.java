package io.stowage.disk;

/** Linux's error numbers, which x86-64 and arm64 share. */
public final class Errno {
    public static final int EINTR = 4;
    public static final int EIO = 5;
    public static final int ENOMEM = 12;
    public static final int EFBIG = 27;
    public static final int ENOSPC = 28;
    static final int EPERM = 1;
    static final int ENOENT = 2;
    static final int ENXIO = 6;
    static final int EAGAIN = 11;
    static final int EACCES = 13;
    static final int EBUSY = 16;
    static final int ENODEV = 19;
    static final int EINVAL = 22;
    static final int ENOTTY = 25;
    static final int EROFS = 30;
    static final int ENOSYS = 38;
    static final int EOPNOTSUPP = 95;
    static final int EDQUOT = 122;

    private Errno() {}

    public static boolean isOutOfSpace(int errno) {
        return errno == ENOSPC || errno == EDQUOT;
    }

    /** The kernel did not try the request, so trying it again is safe. */
    public static boolean isTransient(int errno) {
        return errno == EINTR || errno == EAGAIN || errno == ENOMEM;
    }

    public static String describe(int errno) {
        return switch (errno) {
            case EPERM, EACCES -> "permission denied";
            case ENOENT -> "no such file or directory";
            case EIO -> "input/output error";
            case ENXIO, ENODEV -> "no such device";
            case ENOMEM -> "the kernel is out of memory";
            case EAGAIN -> "a limit of the kernel was reached";
            case EBUSY -> "the device is busy";
            case EINVAL -> "invalid argument";
            case EFBIG -> "the file is too large for its filesystem";
            case ENOSPC -> "no space left on the host's filesystem or device";
            case EROFS -> "read-only filesystem";
            case ENOSYS -> "not supported by this kernel";
            case EDQUOT -> "disk quota exceeded";
            default -> "error " + errno;
        };
    }
}
