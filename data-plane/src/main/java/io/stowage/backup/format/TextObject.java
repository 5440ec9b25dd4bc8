package io.stowage.backup.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The shape of manifests and key files: a line with the kind and the format, fields, an empty line, a table, and a checksum. */
record TextObject(int format, Map<String, String> fields, String table) {
    private static final int FORMAT_MAX = 2;
    private static final Pattern FIELD = Pattern.compile("([a-z-]+):(?: ([ -~]*))?");
    private static final String CHECKSUM_FIELD = "sha256: ";
    private static final int CHECKSUM_LINE_BYTES = CHECKSUM_FIELD.length() + 64 + 1;

    /** Empty if it is not there. */
    String field(String name) {
        return fields.getOrDefault(name, "");
    }

    byte[] encode(String kind) {
        StringBuilder body = new StringBuilder(kind + " " + format + "\n");
        fields.forEach(
                (name, value) -> body.append((name + ": " + value).strip()).append('\n'));
        body.append('\n').append(table);
        return (body + checksumLine(body.toString())).getBytes(ISO_8859_1);
    }

    static TextObject decode(String kind, byte[] bytes) {
        String text = new String(bytes, ISO_8859_1);
        String body = text.substring(0, Math.max(0, text.length() - CHECKSUM_LINE_BYTES));
        Matcher first = Pattern.compile(kind + " ([1-9][0-9]{0,8})\n").matcher(body);
        int gap = body.indexOf("\n\n");
        if (!text.endsWith(checksumLine(body)) || !first.lookingAt() || gap < 0) {
            throw new IllegalArgumentException("is damaged: it does not match its checksum");
        }
        int format = Integer.parseInt(first.group(1));
        if (format > FORMAT_MAX) {
            throw new IllegalArgumentException(
                    "has format " + format + ", and this Stowage reads up to format " + FORMAT_MAX + ": upgrade it");
        }
        Map<String, String> fields = new HashMap<>();
        body.substring(0, gap)
                .lines()
                .map(FIELD::matcher)
                .filter(Matcher::matches)
                .forEach(field -> fields.put(field.group(1), Objects.requireNonNullElse(field.group(2), "")));
        return new TextObject(format, fields, body.substring(gap + 2));
    }

    private static String checksumLine(String body) {
        return CHECKSUM_FIELD + Blob.sha256(body.getBytes(ISO_8859_1)) + "\n";
    }
}
