package io.stowage.resources.kubernetes;

import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The JSON of the resources last read or written. A write needs the stored document to preserve unknown fields, and
 * this cache saves it a request.
 */
final class RecentDocuments {
    private static final long CHARS_MAX = 4 << 20;

    private record Document(String resourceVersion, String json) {}

    private final SequencedMap<String, Document> byUid = new LinkedHashMap<>();
    private long chars;

    synchronized void put(String uid, String resourceVersion, String json) {
        Document before = byUid.putLast(uid, new Document(resourceVersion, json));
        chars += json.length() - (before == null ? 0 : before.json().length());
        while (chars > CHARS_MAX) {
            chars -= byUid.pollFirstEntry().getValue().json().length();
        }
    }

    synchronized Optional<String> get(String uid, String resourceVersion) {
        return Optional.ofNullable(byUid.get(uid))
                .filter(document -> document.resourceVersion().equals(resourceVersion))
                .map(Document::json);
    }
}
