package io.stowage.admin.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Writes the objects of one kind as kubectl's lists, in files small enough to hold in memory and to open in an editor. */
final class ListFiles implements AutoCloseable {
    private static final int OBJECTS_PER_FILE = 2000;
    private static final int OBJECTS_MAX = 100_000;

    private final BundleArchive archive;
    private final String name;
    private final List<JsonNode> items = new ArrayList<>();
    private int files;

    /** The files are NAME.json, NAME.2.json, and so on. */
    ListFiles(BundleArchive archive, String name) {
        this.archive = archive;
        this.name = name;
    }

    void add(JsonNode object) throws IOException {
        if (files * OBJECTS_PER_FILE == OBJECTS_MAX) {
            throw new IOException("all but the first " + OBJECTS_MAX + " objects, which is the limit");
        }
        items.add(object);
        if (items.size() == OBJECTS_PER_FILE) {
            flush();
        }
    }

    private void flush() {
        files++;
        ObjectNode list =
                JsonNodeFactory.instance.objectNode().put("apiVersion", "v1").put("kind", "List");
        list.putArray("items").addAll(items);
        archive.addJson(name + (files == 1 ? "" : "." + files) + ".json", list);
        items.clear();
    }

    /** Also keeps what came before a failure. A kind without objects gets no file. */
    @Override
    public void close() {
        if (!items.isEmpty()) {
            flush();
        }
    }
}
