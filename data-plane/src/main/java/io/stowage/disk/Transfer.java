package io.stowage.disk;

/** What is left of one read or write. */
final class Transfer {
    enum Kind {
        READ,
        WRITE,
        DURABLE_WRITE
    }

    final Kind kind;
    final Disk.Done done;
    private long position;
    private long address;
    private long length;

    Transfer(Kind kind, long position, long address, long length, Disk.Done done) {
        this.kind = kind;
        this.position = position;
        this.address = address;
        this.length = length;
        this.done = done;
    }

    long position() {
        return position;
    }

    long address() {
        return address;
    }

    long length() {
        return length;
    }

    /** Advances by the kernel's result, and returns its error number or zero. A short transfer has length left. */
    int advance(long result) {
        if (result <= 0) {
            return result == 0 ? Errno.EIO : (int) -result;
        }
        position += result;
        address += result;
        length -= result;
        return 0;
    }
}
