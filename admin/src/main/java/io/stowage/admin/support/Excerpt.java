package io.stowage.admin.support;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** The beginning or the end of a text of any length, in bounded memory. It is cut between lines. Thread-safe. */
final class Excerpt {
    static final int LOG_BYTES_MAX = 8 << 20;
    static final int PAGE_BYTES_MAX = 32 << 20;

    /** So many logs, or pages, may have the full size. The others divide {@link #SHARED_BYTES}. */
    private static final int FULL_SIZE_COUNT = 16;

    private static final int SHARED_BYTES = 256 << 20;

    private final boolean keepsEnd;
    private final int bytesMax;
    private final int linesMax;
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();

    /** What is kept of the text, and whether there was more. */
    record Kept(String text, boolean cut) {}

    private Excerpt(boolean keepsEnd, int bytesMax, int linesMax) {
        this.keepsEnd = keepsEnd;
        this.bytesMax = bytesMax;
        this.linesMax = linesMax;
    }

    static Excerpt beginning(int bytesMax) {
        return new Excerpt(false, bytesMax, Integer.MAX_VALUE);
    }

    static Excerpt end(int bytesMax, int linesMax) {
        return new Excerpt(true, bytesMax, linesMax);
    }

    /** The most bytes for one of {@code count} texts, by its rank among them, from zero. */
    static int share(int rank, int count, int fullBytes) {
        return rank < FULL_SIZE_COUNT ? fullBytes : Math.min(fullBytes, SHARED_BYTES / count);
    }

    /** Returns whether more is wanted. */
    synchronized boolean add(byte[] bytes) {
        held.writeBytes(bytes);
        if (keepsEnd && held.size() > 2 * bytesMax) {
            byte[] all = held.toByteArray();
            held.reset();
            // One byte more, which tells whether the first line is whole.
            held.write(all, all.length - bytesMax - 1, bytesMax + 1);
        }
        return keepsEnd || held.size() <= bytesMax;
    }

    void addAll(InputStream in) throws IOException {
        byte[] bytes;
        do {
            bytes = in.readNBytes(64 << 10);
        } while (bytes.length > 0 && add(bytes));
    }

    /** Half a line could hold half a secret, which the scrubber would not know. */
    synchronized Kept kept() {
        byte[] all = held.toByteArray();
        int from = keepsEnd ? startOfEnd(all) : 0;
        int to = keepsEnd ? all.length : endOfBeginning(all);
        return new Kept(new String(all, from, to - from, StandardCharsets.UTF_8), to - from < all.length);
    }

    void addTo(BundleArchive archive, String name) {
        Kept kept = kept();
        archive.addText(name, kept.text());
        if (kept.cut()) {
            archive.shortened(
                    name,
                    "only its " + (keepsEnd ? "last " : "first ")
                            + kept.text().lines().count() + " lines");
        }
    }

    private int startOfEnd(byte[] all) {
        int start = all.length;
        int lines = 0;
        for (int at = all.length - 1; at >= Math.max(0, all.length - bytesMax) && lines < linesMax; at--) {
            if (at == 0 || all[at - 1] == '\n') {
                start = at;
                lines++;
            }
        }
        return start;
    }

    private int endOfBeginning(byte[] all) {
        if (all.length <= bytesMax) {
            return all.length;
        }
        int end = bytesMax;
        while (end > 0 && all[end - 1] != '\n') {
            end--;
        }
        return end;
    }
}
