package io.stowage.csi.node.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What the plugin must still know of some volumes after a restart: a file for each, with a line of text. */
public record MarkerFiles(Path directory) {
    public void put(String volume, String text) {
        try {
            Files.writeString(Files.createDirectories(directory).resolve(volume), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean has(String volume) {
        return Files.exists(directory.resolve(volume));
    }

    /** Empty without a file. */
    public String read(String volume) {
        return KernelFiles.read(directory.resolve(volume));
    }

    public void remove(String volume) {
        try {
            Files.deleteIfExists(directory.resolve(volume));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> volumes() {
        return KernelFiles.list(directory, "*").stream().map(KernelFiles::name).toList();
    }
}
