package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.admin.text.Json;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** The ZIP file, and the list of what it lacks. It scrubs all that it is given. Thread-safe. */
final class BundleArchive implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int REASON_CHARS_MAX = 1000;

    private final Path file;
    private final Path draft;
    private final String root;
    private final Scrubber scrubber;
    private final ZipOutputStream zip;
    private final List<Gap> gaps = new ArrayList<>();
    private boolean finished;
    private @Nullable IOException failure;

    /** Writes a draft beside the file, which only its owner can read. All entries go into the directory {@code root}. */
    BundleArchive(Path file, String root, Scrubber scrubber) throws IOException {
        this.file = file;
        this.root = root;
        this.scrubber = scrubber;
        draft = Files.createTempFile(Objects.requireNonNull(file.getParent()), ".stowage-support", ".partial");
        draft.toFile().deleteOnExit();
        // Not a channel, which would close when a job is interrupted.
        zip = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(draft.toFile())));
    }

    void addText(String name, String text) {
        write(name, scrubber.scrub(text));
    }

    void addJson(String name, Object value) {
        JsonNode tree = value instanceof JsonNode node ? node : JSON.valueToTree(value);
        write(name, Json.pretty(scrubber.scrub(tree)) + "\n");
    }

    void missing(String part, String why) {
        note(part, why, false);
    }

    void shortened(String part, String why) {
        note(part, why, true);
    }

    private void note(String part, String why, boolean shortened) {
        String line = scrubber.scrub(why).replaceAll("[\\s\\p{Cntrl}]+", " ").strip();
        synchronized (this) {
            gaps.add(new Gap(part, line.substring(0, Math.min(line.length(), REASON_CHARS_MAX)), shortened));
        }
    }

    /** Adds missing.txt, and gives the file its name. Whatever an abandoned job adds later is dropped. */
    synchronized List<Gap> finish() throws IOException {
        List<Gap> sorted = gaps.stream()
                .sorted(Comparator.comparing(Gap::shortened).thenComparing(Gap::part))
                .toList();
        write(
                "missing.txt",
                sorted.isEmpty()
                        ? "Nothing is missing.\n"
                        : sorted.stream().map(gap -> gap + "\n").collect(Collectors.joining()));
        finished = true;
        if (failure != null) {
            throw failure;
        }
        zip.close();
        Files.move(draft, file);
        return sorted;
    }

    private void write(String name, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        synchronized (this) {
            if (finished || failure != null) {
                return;
            }
            try {
                zip.putNextEntry(new ZipEntry(root + "/" + name));
                zip.write(bytes);
                zip.closeEntry();
            } catch (IOException e) {
                // This fails the whole bundle, and not the part whose turn it was.
                failure = e;
            }
        }
    }

    /** Deletes the draft of an archive that was not finished. */
    @Override
    public synchronized void close() throws IOException {
        finished = true;
        try (zip) {
            Files.deleteIfExists(draft);
        }
    }
}
