package io.stowage.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.stowage.e2e.fixture.Exec;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** A support bundle, unpacked: each file's text by its path below the archive's one directory. */
public record Bundle(Map<String, String> files) {
    /** Reads the archive whose path the command has printed. */
    public static Bundle of(Exec.Result command) throws IOException {
        return read(Path.of(command.ok()));
    }

    static Bundle read(Path file) throws IOException {
        Map<String, String> files = new TreeMap<>();
        try (ZipFile zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : zip.stream().toList()) {
                assertThat(entry.getName()).matches("stowage-support-\\d{8}-\\d{6}/.+");
                files.put(
                        entry.getName().split("/", 2)[1],
                        new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        return new Bundle(files);
    }

    public String text(String name) {
        assertThat(files.keySet()).as(files.get("missing.txt")).contains(name);
        return Objects.requireNonNull(files.get(name));
    }

    /** The names of one kind's objects, from all of its files. */
    public List<String> names(String kind) throws IOException {
        List<String> names = new ArrayList<>();
        for (String file : files.keySet()) {
            if (file.startsWith("resources/" + kind + ".")) {
                json(file)
                        .path("items")
                        .forEach(item -> names.add(item.at("/metadata/name").asText()));
            }
        }
        return names;
    }

    public JsonNode json(String name) throws IOException {
        return new ObjectMapper().readTree(text(name));
    }

    /** Looks for each secret as it is, and in base64 at each offset. The keys say what they are. */
    public void assertHoldsNone(Map<String, String> secrets) {
        List<String> leaks = new ArrayList<>();
        secrets.forEach((what, secret) -> {
            assertThat(secret).as(what).hasSizeGreaterThan(15);
            List<String> forms = List.of(secret, base64(secret, 0), base64(secret, 1), base64(secret, 2));
            files.forEach((name, text) -> {
                if (forms.stream().anyMatch(text::contains)) {
                    leaks.add(what + " in " + name);
                }
            });
        });
        assertThat(leaks).isEmpty();
    }

    /** Whole groups of three bytes, which are encoded alike whatever surrounds them. */
    private static String base64(String secret, int offset) {
        String groups = secret.substring(offset, offset + (secret.length() - offset) / 3 * 3);
        return Base64.getEncoder().encodeToString(groups.getBytes(StandardCharsets.UTF_8));
    }
}
