package io.stowage.admin.images;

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

/** Asks Linux where a file has holes, which Java's own API cannot. Reading them would take hours for terabytes. */
@SuppressWarnings("restricted")
final class FileHoles implements AutoCloseable {
    private static final int READ_ONLY = 0;
    private static final int SEEK_DATA = 3;
    private static final int ENXIO = 6;

    private static final MethodHandle OPEN =
            bind("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
    private static final MethodHandle LSEEK = bind(
            "lseek",
            FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT),
            Linker.Option.captureCallState("errno"));
    private static final MethodHandle CLOSE = bind("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    private final MemorySegment state = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());
    private final int descriptor;

    FileHoles(Path file) {
        descriptor = (int) call(OPEN, Arena.ofAuto().allocateFrom(file.toString()), READ_ONLY);
    }

    /** The first offset from this one on that may hold data. Where Linux cannot tell, that is this one. */
    long nextData(long offset, long sizeBytes) {
        long found = (long) call(LSEEK, state, descriptor, offset, SEEK_DATA);
        if (found >= 0) {
            return found;
        }
        return state.get(JAVA_INT, ERRNO_OFFSET) == ENXIO ? sizeBytes : offset;
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            call(CLOSE, descriptor);
        }
    }

    private static MethodHandle bind(String name, FunctionDescriptor signature, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options);
    }

    private static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call the C library", e);
        }
    }
}
