package io.stowage.crds;

/** Marks the volumes that the node plugin encrypts with LUKS2. Agents see only their ciphertext. */
public final class Encryption {
    /** An annotation, so that replicas store it for a recovery, and version 0.1.0 keeps it when it edits the volume. */
    public static final String ANNOTATION = "stowage.io/encrypted";

    /** The LUKS2 header, at the start of the volume. The user's bytes follow it. */
    public static final long HEADER_BYTES = 16L << 20;

    /** What backups and restores call the filesystem of such a volume. */
    public static final String FILESYSTEM = "luks";

    private Encryption() {}

    public static boolean of(BlockVolume volume) {
        return Names.annotation(volume, ANNOTATION).equals("true");
    }

    /** Changes a volume that is not shared. */
    public static void mark(BlockVolume copy, boolean encrypted) {
        BackupMarks.set(copy, ANNOTATION, encrypted ? "true" : "");
    }

    public static long headerBytes(boolean encrypted) {
        return encrypted ? HEADER_BYTES : 0;
    }
}
