package io.stowage.backup.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The keys to a bucket. No message from here holds any part of what was read. */
public record Credentials(String accessKey, String secretKey, String sessionToken) {
    private static final String ACCESS_KEY = "AWS_ACCESS_KEY_ID";
    private static final String SECRET_KEY = "AWS_SECRET_ACCESS_KEY";
    private static final String SESSION_TOKEN = "AWS_SESSION_TOKEN";
    private static final List<String> NAMES = List.of(ACCESS_KEY, SECRET_KEY, SESSION_TOKEN);
    private static final int FILE_BYTES_MAX = 64 << 10;
    private static final Pattern SETTING =
            Pattern.compile("(?:export\\s+)?(\\w+)\\s*=\\s*(?:\"([^\"]*)\"|'([^']*)'|(.*?))(?:\\s+#.*)?");
    private static final Pattern PRINTABLE = Pattern.compile("[ -~]*");

    /** Reads a mounted Secret, which has a file for each key, or one file of NAME=VALUE lines. */
    public static Credentials read(Path path) throws IOException {
        Map<String, String> values = new HashMap<>();
        if (Files.isDirectory(path)) {
            for (String name : NAMES) {
                if (Files.exists(path.resolve(name))) {
                    values.put(name, text(path.resolve(name)));
                }
            }
        } else if (!Files.isRegularFile(path)) {
            throw new IOException("there are no credentials at " + path);
        } else {
            for (String line : text(path).lines().toList()) {
                Matcher setting = SETTING.matcher(line.strip());
                String name = setting.matches() ? setting.group(1).toUpperCase(Locale.ROOT) : "";
                if (NAMES.contains(name) && values.put(name, valueOf(setting)) != null) {
                    throw new IOException(path + " sets " + name + " twice; keep one profile in it");
                }
            }
        }
        return of(values, path.toString());
    }

    public static Credentials of(Map<String, String> values, String origin) throws IOException {
        for (String name : NAMES) {
            String value = values.getOrDefault(name, "").strip();
            if (value.isEmpty() && !name.equals(SESSION_TOKEN)) {
                throw new IOException(origin + " has no " + name);
            }
            if (!PRINTABLE.matcher(value).matches()) {
                throw new IOException(name + " in " + origin + " must be one line of ASCII");
            }
        }
        return new Credentials(
                values.getOrDefault(ACCESS_KEY, "").strip(),
                values.getOrDefault(SECRET_KEY, "").strip(),
                values.getOrDefault(SESSION_TOKEN, "").strip());
    }

    private static String valueOf(Matcher setting) {
        return setting.group(2) != null
                ? setting.group(2)
                : setting.group(3) != null ? setting.group(3) : setting.group(4);
    }

    private static String text(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(FILE_BYTES_MAX), UTF_8).replace("\uFEFF", "");
        }
    }

    @Override
    public String toString() {
        return "Credentials[hidden]";
    }
}
