package io.stowage.disk;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Gives every thread of this process PR_SET_IO_FLUSHER. The kernel writes dirty pages to a volume through the agent, so
 * a thread of the agent that waits for such writes when it needs memory could wait for itself.
 *
 * <p>A thread can set the flag only for itself, and the JVM's own threads start before any Java code. But the flag
 * passes to new threads and survives exec. So the process sets it, and runs its own command line again.
 */
public final class IoFlusher {
    private static final Path SELF = Path.of("/proc/self");
    /** Prevents an endless loop in a sandbox that accepts the flag and forgets it. */
    private static final String REPEATED = "STOWAGE_IO_FLUSHER";

    private IoFlusher() {}

    /**
     * Restarts the process with the flag, or returns if it is set already. Call it before anything is opened or
     * written.
     *
     * @throws IOException if the flag cannot be set; the process can still run without it
     */
    public static void restartWithFlag() throws IOException {
        if (Libc.isIoFlusher() || System.getenv(REPEATED) != null) {
            return;
        }
        int result = Libc.becomeIoFlusher();
        if (result < 0) {
            throw new IOException(result == -Errno.EPERM ? "it needs CAP_SYS_RESOURCE" : Errno.describe(-result));
        }
        Path program = SELF.resolve("exe").toRealPath();
        try (Arena arena = Arena.ofConfined()) {
            result = Libc.execute(
                    arena.allocateFrom(program.toString()),
                    pointers(arena, read("cmdline")),
                    pointers(arena, read("environ") + REPEATED + "=1\0"));
        }
        throw new IOException("cannot run " + program + " again: " + Errno.describe(-result));
    }

    /** Latin-1 keeps every byte as it is. */
    private static String read(String file) throws IOException {
        return Files.readString(SELF.resolve(file), ISO_8859_1);
    }

    /** From strings that each end in a zero byte, to an array of them that ends in a null pointer. */
    private static MemorySegment pointers(Arena arena, String terminated) {
        List<String> strings = List.of(terminated.split("\0", -1));
        MemorySegment array = arena.allocate(ADDRESS, strings.size());
        for (int i = 0; i < strings.size() - 1; i++) {
            array.setAtIndex(ADDRESS, i, arena.allocateFrom(strings.get(i), ISO_8859_1));
        }
        return array;
    }
}
