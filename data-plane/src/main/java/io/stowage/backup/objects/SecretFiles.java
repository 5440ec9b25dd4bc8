package io.stowage.backup.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Reads files that hold keys, as UTF-8. No message from here holds any part of what was read. */
public final class SecretFiles {
    /** Room for a bundle of certificates. */
    private static final int BYTES_MAX = 1 << 20;

    private SecretFiles() {}

    /** Those of the named entries that a mounted Secret has. */
    public static Map<String, String> readDirectory(Path directory, Collection<String> names) throws IOException {
        Map<String, String> values = new HashMap<>();
        for (String name : names) {
            if (Files.exists(directory.resolve(name))) {
                values.put(name, read(directory.resolve(name)));
            }
        }
        return values;
    }

    public static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return text(in.readNBytes(BYTES_MAX), file.toString());
        }
    }

    /** Strict, since replacing bytes would make different keys equal. */
    public static String text(byte[] bytes, String origin) throws IOException {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replace("\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new IOException(origin + " is not text in UTF-8", e);
        }
    }
}
