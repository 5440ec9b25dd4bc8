package io.stowage.disk;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** The system calls that Java lacks, through one downcall. Each returns its result, or minus the error number. */
final class Libc {
    private static final boolean ARM = isArm();

    static final int RUSAGE_BYTES = 144;
    static final int O_RDONLY = 0;
    static final int O_RDWR = 2;
    static final int O_CREAT = 0x40;
    static final int O_EXCL = 0x80;
    static final int O_DIRECT = ARM ? 0x10000 : 0x4000;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_NONBLOCK = 0x800;
    private static final int AT_FDCWD = -100;
    private static final int OWNER_READ_WRITE = 0x180;
    private static final int LOCK_EXCLUSIVE_NOW = 2 | 4;
    private static final int SEEK_END = 2;
    private static final int PUNCH_HOLE_KEEP_SIZE = 2 | 1;
    private static final int BLKDISCARD = 0x1277;
    private static final int STATFS_BYTES = 120;
    private static final int STATFS_BLOCKS = 16;
    private static final int STATFS_BLOCKS_AVAILABLE = 32;
    private static final int STATFS_FRAGMENT_BYTES = 72;
    private static final int PR_SET_IO_FLUSHER = 57;
    private static final int PR_GET_IO_FLUSHER = 58;
    private static final int RUSAGE_THREAD = 1;
    private static final int RUSAGE_VOLUNTARY_SWITCHES = 128;

    private static final MethodHandle SYSCALL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> CALL_STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    private Libc() {}

    private static boolean isArm() {
        String machine = System.getProperty("os.arch");
        if (ADDRESS.byteSize() != Long.BYTES || !(machine.equals("amd64") || machine.equals("aarch64"))) {
            throw new UnsupportedOperationException("Pools need Linux on x86-64 or arm64, not " + machine);
        }
        return machine.equals("aarch64");
    }

    static int open(Path path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(path.toString()).address();
            return (int) call(ARM ? 56 : 257, AT_FDCWD, name, flags | O_CLOEXEC, OWNER_READ_WRITE, 0);
        }
    }

    static void close(int fd) {
        // Linux frees the descriptor even when this fails, so it is never repeated.
        callOnce(ARM ? 57 : 3, fd, 0, 0, 0, 0);
    }

    static int lockExclusively(int fd) {
        return (int) call(ARM ? 32 : 73, fd, LOCK_EXCLUSIVE_NOW, 0, 0, 0);
    }

    static long size(int fd) {
        return call(ARM ? 62 : 8, fd, 0, SEEK_END, 0, 0);
    }

    static int truncate(int fd, long bytes) {
        return (int) call(ARM ? 46 : 77, fd, bytes, 0, 0, 0);
    }

    static long pread(int fd, long address, long length, long position) {
        return call(ARM ? 67 : 17, fd, address, length, position, 0);
    }

    static long pwrite(int fd, long address, long length, long position) {
        return call(ARM ? 68 : 18, fd, address, length, position, 0);
    }

    static int fdatasync(int fd) {
        return (int) call(ARM ? 83 : 75, fd, 0, 0, 0, 0);
    }

    static int punchHole(int fd, long position, long length) {
        return (int) call(ARM ? 47 : 285, fd, PUNCH_HOLE_KEEP_SIZE, position, length, 0);
    }

    /** Unlike a hole punched in a device, this never writes zeros. */
    static int discardOnDevice(int fd, long position, long length) {
        try (Arena arena = Arena.ofConfined()) {
            long range = arena.allocateFrom(JAVA_LONG, position, length).address();
            return (int) call(ARM ? 29 : 16, fd, BLKDISCARD, range, 0, 0);
        }
    }

    /** What df shows as available on the file's filesystem, or Long.MAX_VALUE if that states no size. */
    static long availableBytes(int fd) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment statfs = arena.allocate(STATFS_BYTES, Long.BYTES);
            long result = call(ARM ? 44 : 138, fd, statfs.address(), 0, 0, 0);
            if (result < 0) {
                return result;
            }
            long blocks = statfs.get(JAVA_LONG, STATFS_BLOCKS_AVAILABLE);
            long blockBytes = Math.max(1, statfs.get(JAVA_LONG, STATFS_FRAGMENT_BYTES));
            boolean unlimited =
                    statfs.get(JAVA_LONG, STATFS_BLOCKS) == 0 || blocks < 0 || blocks > Long.MAX_VALUE / blockBytes;
            return unlimited ? Long.MAX_VALUE : blocks * blockBytes;
        }
    }

    static int eventfd() {
        return (int) call(ARM ? 19 : 290, 0, O_CLOEXEC | O_NONBLOCK, 0, 0, 0);
    }

    /** Applies to the calling thread, and to those that it starts. */
    static int becomeIoFlusher() {
        return (int) call(ARM ? 167 : 157, PR_SET_IO_FLUSHER, 1, 0, 0, 0);
    }

    static boolean isIoFlusher() {
        return call(ARM ? 167 : 157, PR_GET_IO_FLUSHER, 0, 0, 0, 0) == 1;
    }

    /** Returns only if it fails. */
    static int execute(MemorySegment program, MemorySegment arguments, MemorySegment environment) {
        return (int) call(ARM ? 221 : 59, program.address(), arguments.address(), environment.address(), 0, 0);
    }

    /** How often the calling thread has given up its processor to wait. Overwrites the buffer. */
    static long sleepsOfThread(MemorySegment usage) {
        call(ARM ? 165 : 98, RUSAGE_THREAD, usage.address(), 0, 0, 0);
        return usage.get(JAVA_LONG, RUSAGE_VOLUNTARY_SWITCHES);
    }

    static int ioSetup(int depth, long contextAddress) {
        return (int) call(ARM ? 0 : 206, depth, contextAddress, 0, 0, 0);
    }

    static void ioDestroy(long context) {
        call(ARM ? 1 : 207, context, 0, 0, 0, 0);
    }

    static int ioSubmit(long context, int count, long pointersAddress) {
        return (int) call(ARM ? 2 : 209, context, count, pointersAddress, 0, 0);
    }

    /** Takes the events that are there, without waiting. */
    static int ioGetEvents(long context, int countMax, long eventsAddress, long zeroTimeAddress) {
        return (int) call(ARM ? 4 : 208, context, 0, countMax, eventsAddress, zeroTimeAddress);
    }

    private static long call(long number, long a, long b, long c, long d, long e) {
        long result;
        do {
            result = callOnce(number, a, b, c, d, e);
        } while (result == -Errno.EINTR);
        return result;
    }

    private static long callOnce(long number, long a, long b, long c, long d, long e) {
        MemorySegment state = CALL_STATE.get();
        try {
            long result = (long) SYSCALL.invokeExact(state, number, a, b, c, d, e);
            return result == -1 ? -state.get(JAVA_INT, ERRNO_OFFSET) : result;
        } catch (Throwable t) {
            throw new IllegalStateException("System call " + number + " could not be made", t);
        }
    }
}
