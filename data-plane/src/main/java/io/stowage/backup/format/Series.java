package io.stowage.backup.format;

import java.util.UUID;
import java.util.regex.Pattern;

/** The backups that one policy made of one volume. They share objects with each other, and with no others. */
public record Series(String volumeName, String volumeId, String policy) {
    static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    public static final Pattern NAME = Pattern.compile("[a-z0-9][-.a-z0-9]{0,252}");
    public static final String MANIFESTS = "manifests/";
    public static final String KEYS = "keys/";

    public Series {
        if (!NAME.matcher(volumeName).matches()
                || !UUID.matcher(volumeId).matches()
                || !NAME.matcher(policy).matches()) {
            throw new IllegalArgumentException(
                    "not a series of backups: " + volumeName + "/" + volumeId + "/" + policy);
        }
    }

    public String manifests() {
        return MANIFESTS + volumeName + "/" + volumeId + "/" + policy + "/";
    }

    public String unfinished() {
        return "unfinished/" + volumeId + "/" + policy + "/";
    }

    public String notes() {
        return "notes/" + volumeId + "/" + policy + "/";
    }

    public String keys() {
        return KEYS + volumeId + "/" + policy + "/";
    }

    public String data() {
        return "data/" + volumeId + "/" + policy + "/";
    }

    /** Where a backup puts what it uploads for one page. */
    public String directory(int page, String owner) {
        return data() + page + "/" + owner + "/";
    }

    public String indexKey(int page, Blob index) {
        return directory(page, index.owner()) + "index-" + index.hash();
    }

    public String dataKey(int page, Blob packOrChunk) {
        return directory(page, packOrChunk.owner()) + packOrChunk.hash();
    }
}
