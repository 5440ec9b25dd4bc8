package io.stowage.csi.node.host;

import io.stowage.crds.Names;
import io.stowage.crds.NfsServers;
import io.stowage.csi.Calls;
import io.stowage.csi.Refusal;
import java.io.IOException;
import java.nio.file.Path;

/** Turns the ids and paths of the kubelet's requests into ones that are safe to use on the host. */
public final class RequestFields {
    private RequestFields() {}

    /** Validates the name, because it goes into paths and into the arguments of programs. */
    public static String volume(String volumeId) {
        String name = NfsServers.volumeOf(Calls.required("volume_id", volumeId));
        if (!Names.validForVolume(name)) {
            throw Refusal.notFound("'" + volumeId + "' is not the name of a BlockVolume");
        }
        return name;
    }

    /** Validates the volume's id and its path. A relative path is NOT_FOUND, as no volume is mounted at one. */
    public static Path volumePath(String volumeId, String text) {
        Calls.required("volume_path", text);
        String volume = volume(volumeId);
        if (!text.startsWith("/")) {
            throw Refusal.notFound("volume " + volume + " is not mounted at " + text);
        }
        return path("volume_path", text);
    }

    /** Validates a path, and resolves the links in its parent, so that it compares equal to the mount table's. */
    public static Path path(String field, String text) {
        if (!Calls.required(field, text).matches("/[ -~]+")) {
            throw Refusal.invalid(field + " must be an absolute path in ASCII");
        }
        Path path = Path.of(text).normalize();
        if (path.getParent() == null) {
            throw Refusal.invalid(field + " cannot be the root");
        }
        return resolveParent(path);
    }

    private static Path resolveParent(Path path) {
        Path parent = path.getParent();
        if (parent == null) {
            return path;
        }
        try {
            return parent.toRealPath().resolve(KernelFiles.name(path));
        } catch (IOException _) {
            return resolveParent(parent).resolve(KernelFiles.name(path));
        }
    }
}
