package io.stowage.csi.node.host;

import io.stowage.csi.node.host.Programs.Command;
import java.nio.file.Path;

/** A block device, as the kernel shows it in a directory of /sys. */
public interface KernelDevice {
    int SECTOR_BYTES = 512;

    Path directory();

    /** major:minor */
    String number();

    default String name() {
        return KernelFiles.name(directory());
    }

    default String path() {
        return "/dev/" + name();
    }

    default long sizeBytes() {
        String sectors = KernelFiles.read(directory().resolve("size"));
        return sectors.isEmpty() ? 0 : Long.parseLong(sectors) * SECTOR_BYTES;
    }

    default boolean readOnly() {
        return KernelFiles.read(directory().resolve("ro")).equals("1");
    }

    default void setReadOnly(Programs programs, boolean readOnly) {
        programs.check(Command.of("blockdev", readOnly ? "--setro" : "--setrw", path()));
    }

    /** Older kernels reset the read-only flag when they learn a new size. */
    default void keepingReadOnly(Programs programs, Runnable resize) {
        boolean wasReadOnly = readOnly();
        resize.run();
        if (wasReadOnly && !readOnly()) {
            setReadOnly(programs, true);
        }
    }
}
