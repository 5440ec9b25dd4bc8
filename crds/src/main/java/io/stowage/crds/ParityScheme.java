package io.stowage.crds;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The k+m of a volume with parity, which is written as in {@code 4+2}. */
public record ParityScheme(int dataShards, int parityShards) {
    static final String PATTERN = "^[2-8]\\+[12]$";
    private static final Pattern SCHEME = Pattern.compile("\\s*([2-8])\\s*\\+\\s*([12])\\s*");

    /** Throws an {@link IllegalArgumentException} if the text is no scheme. */
    public static ParityScheme parse(String text) {
        Matcher parts = SCHEME.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "parity must be k+m, as in 4+2, with k from 2 to 8 and m of 1 or 2, not '" + text + "'");
        }
        return new ParityScheme(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
    }

    /** Each on a node of its own. */
    public int shards() {
        return dataShards + parityShards;
    }

    /** The hot replicas must survive as many lost nodes as the shards. */
    public int replicas() {
        return parityShards + 1;
    }

    @Override
    public String toString() {
        return dataShards + "+" + parityShards;
    }
}
