package io.stowage.bench.initiator;

/** Why a command ended with CHECK CONDITION (SPC-4, 4.5). */
record Sense(int key, int code, int qualifier) {
    private static final int NOT_READY = 0x2;
    private static final int UNIT_ATTENTION = 0x6;
    private static final int ABORTED_COMMAND = 0xB;

    /** Reads a SCSI Response's data segment: two bytes of length, then sense data in either format. */
    static Sense parse(byte[] segment) {
        boolean descriptorFormat = (at(segment, 0) & 0x7E) == 0x72;
        return descriptorFormat
                ? new Sense(at(segment, 1) & 0xF, at(segment, 2), at(segment, 3))
                : new Sense(at(segment, 2) & 0xF, at(segment, 12), at(segment, 13));
    }

    private static int at(byte[] segment, int index) {
        return index + 2 < segment.length ? Byte.toUnsignedInt(segment[index + 2]) : 0;
    }

    boolean isTransient() {
        boolean becomingReady = key == NOT_READY && code == 0x04 && qualifier == 0x01;
        return key == UNIT_ATTENTION || key == ABORTED_COMMAND || becomingReady;
    }

    @Override
    public String toString() {
        String meaning = switch (key) {
            case NOT_READY -> "not ready";
            case 0x3 -> "medium error";
            case 0x4 -> "hardware error";
            case 0x5 -> code == 0x25 ? "the target has no such LUN" : "illegal request";
            case 0x7 -> "write-protected or out of space";
            default -> "check condition";
        };
        return "%s (sense %x/%02x/%02x)".formatted(meaning, key, code, qualifier);
    }
}
