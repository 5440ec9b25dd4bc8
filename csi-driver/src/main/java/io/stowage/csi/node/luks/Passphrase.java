package io.stowage.csi.node.luks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stowage.csi.Refusal;

/** One line of text that opens a volume. It never prints itself. */
public record Passphrase(String text) {
    /** The most that cryptsetup takes at its prompt, so that a volume can always be opened by hand. */
    static final int BYTES_MAX = 512;

    /** Editors and {@code echo} add a byte order mark or a line end, which their user does not mean. */
    static Passphrase parse(String entry, String value) {
        String text = value.replaceFirst("\\A\\x{FEFF}", "").replaceFirst("\\r?\\n\\z", "");
        String subject = "the entry '" + entry + "' of the volume's Secret ";
        if (text.isBlank()) {
            throw Refusal.invalid(subject + "is empty");
        }
        if (text.chars().anyMatch(c -> c == '\n' || c == '\r' || c == 0)) {
            throw Refusal.invalid(subject + "must be one line of text");
        }
        if (text.getBytes(UTF_8).length > BYTES_MAX) {
            throw Refusal.invalid(subject + "is longer than " + BYTES_MAX + " bytes");
        }
        return new Passphrase(text);
    }

    /** As a program's input: a character for each byte, and a line end. */
    String line() {
        return new String(text.getBytes(UTF_8), ISO_8859_1) + "\n";
    }

    @Override
    public String toString() {
        return "(a passphrase)";
    }
}
