package io.stowage.crds;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;
import java.util.regex.Pattern;

/** Fixed names, and the checks of names that users choose. Checks throw {@link IllegalArgumentException}. */
public final class Names {
    public static final String GROUP = "stowage.io";
    public static final String VERSION = "v1alpha1";
    /** Keeps a volume until its replicas are freed, and a pool while it holds replicas. */
    public static final String FINALIZER = "stowage.io/data";
    /**
     * On a volume or snapshot that recovery made, with its UUID. Such a volume never gets new, empty first replicas.
     */
    public static final String RECOVERED_ANNOTATION = "stowage.io/recovered";

    /** On a pool that a rule has made, with the rule's name. */
    public static final String POOL_RULE_LABEL = "stowage.io/pool-rule";

    /** On a snapshot that the planner takes for a clone of a volume, with the name of the clone. */
    public static final String FOR_CLONE_ANNOTATION = "stowage.io/for-clone";
    /** A label and an annotation on a migration's old volume, a label on what it makes, and its claim's finalizer. */
    public static final String MIGRATION = "stowage.io/migration";

    /** Leaves room for the prefix within the 223 bytes of an iSCSI name. */
    public static final int VOLUME_LENGTH_MAX = 128;

    private static final int LENGTH_MAX = 253;
    private static final String DNS = "[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
    static final String DNS_PATTERN = "^" + DNS + "$";
    static final String CLAIM_PATTERN = "^" + DNS + "/" + DNS + "$";
    private static final Pattern DNS_NAME = Pattern.compile(DNS);

    private static final String HOLDER_PREFIX = "deleted-";
    private static final Pattern HOLDER =
            Pattern.compile(HOLDER_PREFIX + "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private Names() {}

    /** The name under which a deleted volume lives on for its snapshots. */
    public static String holderOf(String volumeId) {
        return HOLDER_PREFIX + volumeId;
    }

    public static String heldId(String holderName) {
        return holderName.substring(HOLDER_PREFIX.length());
    }

    public static boolean ofHolder(String volumeName) {
        return HOLDER.matcher(volumeName).matches();
    }

    /** Empty if the resource has none. */
    public static String annotation(HasMetadata resource, String key) {
        Map<String, String> annotations = resource.getMetadata().getAnnotations();
        return annotations == null ? "" : annotations.getOrDefault(key, "");
    }

    /** Whether the name is valid both for a resource and as the end of an iSCSI name. */
    public static boolean validForVolume(String name) {
        return valid(name, VOLUME_LENGTH_MAX);
    }

    public static boolean validForResource(String name) {
        return valid(name, LENGTH_MAX);
    }

    public static void checkVolume(String name) {
        check("volume", name, VOLUME_LENGTH_MAX);
    }

    public static void checkSnapshot(String name) {
        check("snapshot", name, VOLUME_LENGTH_MAX);
    }

    public static void checkSnapshotGroup(String name) {
        check("group", name, VOLUME_LENGTH_MAX);
    }

    public static void checkPool(String name) {
        check("pool", name, LENGTH_MAX);
    }

    public static void checkNode(String name) {
        check("node", name, LENGTH_MAX);
    }

    private static boolean valid(String name, int lengthMax) {
        return name.length() <= lengthMax && DNS_NAME.matcher(name).matches();
    }

    private static void check(String kind, String name, int lengthMax) {
        if (!valid(name, lengthMax)) {
            throw new IllegalArgumentException("'" + name + "' is not a valid " + kind + " name: use at most "
                    + lengthMax + " lower-case letters, digits, '-' and '.', with a letter or digit at each end");
        }
    }
}
