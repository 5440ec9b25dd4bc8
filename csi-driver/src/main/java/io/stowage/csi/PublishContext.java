package io.stowage.csi;

import java.net.InetAddress;
import java.util.Map;
import java.util.Optional;

/**
 * What the controller tells the node plugin about a volume. Kubernetes stores it, so it holds no secret.
 *
 * @param formatted the volume's {@code spec.formatted}, which forbids mkfs
 */
public record PublishContext(String volumeUuid, boolean formatted, boolean encrypted) {
    private static final String VOLUME_UUID = "volumeUuid";
    /** Replaces {@link #VOLUME_UUID}, so that a plugin of 0.1.0 refuses the volume and writes nothing in the clear. */
    private static final String ENCRYPTED_VOLUME_UUID = "encryptedVolumeUuid";

    private static final String FORMATTED = "formatted";

    private static final String NFS_SERVER = "nfsServer";

    public static PublishContext parse(Map<String, String> map) {
        boolean encrypted = map.containsKey(ENCRYPTED_VOLUME_UUID);
        String uuid = Calls.required(
                "the publish context of ControllerPublishVolume", map.getOrDefault(uuidKey(encrypted), ""));
        return new PublishContext(uuid, !"false".equals(map.get(FORMATTED)), encrypted);
    }

    /** The context of a node that mounts the volume over NFS. A plugin of 0.1.0 refuses it. */
    public static Map<String, String> ofNfs(String serverAddress) {
        return Map.of(NFS_SERVER, serverAddress);
    }

    /** The kubelet passes only a volume's first access mode, so the context decides whether a node uses NFS. */
    public static Optional<InetAddress> nfsServerIn(Map<String, String> map) {
        try {
            return Optional.ofNullable(map.get(NFS_SERVER)).map(InetAddress::ofLiteral);
        } catch (IllegalArgumentException _) {
            throw Refusal.invalid("the publish context's " + NFS_SERVER + " is not an IP address");
        }
    }

    /** Encrypted if either context says so, since a controller of 0.1.0 never does. */
    public PublishContext with(VolumeContext attributes) {
        return new PublishContext(volumeUuid, formatted, encrypted || attributes.encrypted());
    }

    public Map<String, String> toMap() {
        return Map.of(uuidKey(encrypted), volumeUuid, FORMATTED, Boolean.toString(formatted));
    }

    private static String uuidKey(boolean encrypted) {
        return encrypted ? ENCRYPTED_VOLUME_UUID : VOLUME_UUID;
    }
}
