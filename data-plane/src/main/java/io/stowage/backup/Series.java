package io.stowage.backup;

import java.util.regex.Pattern;

/** The backups that one policy made of one volume. They share objects with each other, and with no others. */
public record Series(String volumeName, String volumeId, String policy) {
    static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    static final Pattern NAME = Pattern.compile("[a-z0-9][-.a-z0-9]{0,252}");
    static final String MANIFESTS = "manifests/";

    public Series {
        if (!NAME.matcher(volumeName).matches()
                || !UUID.matcher(volumeId).matches()
                || !NAME.matcher(policy).matches()) {
            throw new IllegalArgumentException(
                    "not a series of backups: " + volumeName + "/" + volumeId + "/" + policy);
        }
    }

    String manifests() {
        return MANIFESTS + volumeName + "/" + volumeId + "/" + policy + "/";
    }

    String unfinished() {
        return "unfinished/" + volumeId + "/" + policy + "/";
    }

    String data() {
        return "data/" + volumeId + "/" + policy + "/";
    }

    /** Where a backup puts what it uploads for one page. */
    String directory(int page, String owner) {
        return data() + page + "/" + owner + "/";
    }

    String indexKey(int page, Blob index) {
        return directory(page, index.owner()) + "index-" + index.sha256();
    }

    String chunkKey(int page, Blob chunk) {
        return directory(page, chunk.owner()) + chunk.sha256();
    }
}
