package io.stowage.csi;

import java.util.Map;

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

    public static PublishContext parse(Map<String, String> map) {
        boolean encrypted = map.containsKey(ENCRYPTED_VOLUME_UUID);
        String uuid = Calls.required(
                "the publish context of ControllerPublishVolume", map.getOrDefault(uuidKey(encrypted), ""));
        return new PublishContext(uuid, !"false".equals(map.get(FORMATTED)), encrypted);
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
