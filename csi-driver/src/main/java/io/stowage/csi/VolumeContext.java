package io.stowage.csi;

import java.util.HashMap;
import java.util.Map;

/**
 * What a volume's class says to the node plugin. Kubernetes keeps it in the PersistentVolume's volumeAttributes.
 *
 * @param trim whether the filesystem is trimmed on a schedule
 */
public record VolumeContext(boolean trim, boolean encrypted) {
    private static final String TRIM = "trim";
    private static final String ENCRYPTED = "encrypted";

    public static VolumeContext parse(Map<String, String> map) {
        return new VolumeContext(!"false".equalsIgnoreCase(map.get(TRIM)), "true".equalsIgnoreCase(map.get(ENCRYPTED)));
    }

    public Map<String, String> toMap() {
        Map<String, String> map = new HashMap<>();
        if (!trim) {
            map.put(TRIM, "false");
        }
        if (encrypted) {
            map.put(ENCRYPTED, "true");
        }
        return map;
    }
}
