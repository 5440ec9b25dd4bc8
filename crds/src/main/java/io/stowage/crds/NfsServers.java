package io.stowage.crds;

import java.util.UUID;

/**
 * How a volume's NFS server is told from its clients. The server mounts the volume through a PersistentVolume of its own,
 * whose handle has a suffix: Kubernetes would otherwise take the two for one volume when both are on a node.
 */
public final class NfsServers {
    public static final int PORT = 2049;
    public static final int CLIENTS_MAX = 256;

    /** The value of app.kubernetes.io/component on the servers' pods, Services, claims and PersistentVolumes. */
    public static final String COMPONENT = "nfs";

    /** Those are named with this, and the volume's UUID. */
    public static final String OBJECT_PREFIX = "stowage-nfs-";

    private static final String HANDLE_SUFFIX = "@nfs";
    private static final String REQUEST_PREFIX = "nfs-";

    private NfsServers() {}

    public static String handleOf(String volumeName) {
        return volumeName + HANDLE_SUFFIX;
    }

    public static boolean isHandle(String handle) {
        return handle.endsWith(HANDLE_SUFFIX);
    }

    /** The name of the volume behind a CSI volume handle of either kind. */
    public static String volumeOf(String handle) {
        return isHandle(handle) ? handle.substring(0, handle.length() - HANDLE_SUFFIX.length()) : handle;
    }

    /** A new request to attach a volume for its server. */
    public static AttachmentRequest attachmentOn(String node) {
        return new AttachmentRequest(node, REQUEST_PREFIX + UUID.randomUUID());
    }

    public static boolean isServers(AttachmentRequest request) {
        return request.request().startsWith(REQUEST_PREFIX);
    }
}
