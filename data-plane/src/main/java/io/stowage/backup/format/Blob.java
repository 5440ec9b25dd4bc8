package io.stowage.backup.format;

import com.google.common.hash.Hashing;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refers to an index, a pack, or a chunk of format 1.
 *
 * @param owner the id of the backup that uploaded it
 * @param hash of its content or, for a pack, of its table
 */
public record Blob(String owner, String hash) {
    private static final Pattern LINE = Pattern.compile("([0-9]{1,9}) (" + BackupName.ID + ") ([0-9a-f]{64})");

    public static String sha256(byte[] content) {
        return Hashing.sha256().hashBytes(content).toString();
    }

    /** One line for each: its number, owner and hash. */
    static String format(SortedMap<Integer, Blob> table) {
        StringBuilder text = new StringBuilder();
        table.forEach((number, blob) -> text.append(number + " " + blob.owner + " " + blob.hash + "\n"));
        return text.toString();
    }

    /** Throws IllegalArgumentException unless it is such a table, with numbers below the limit. */
    public static SortedMap<Integer, Blob> parse(String text, int limit) {
        SortedMap<Integer, Blob> table = new TreeMap<>();
        text.lines().forEach(line -> {
            Matcher parts = LINE.matcher(line);
            if (!parts.matches()
                    || Integer.parseInt(parts.group(1)) >= limit
                    || table.put(Integer.valueOf(parts.group(1)), new Blob(parts.group(2), parts.group(3))) != null) {
                throw new IllegalArgumentException("line " + (table.size() + 1) + " of its table is invalid");
            }
        });
        return table;
    }
}
